#include <fmt/format.h>

#include <fstream>

#include "cli/commands.h"

namespace lakelet::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::pair<const char*, const char*>, 4> project_files{{
    {"lakelet.toml", R"(# Runs forget older versions, and delete their files. Without this line, all history stays.
retain = "30d"

# Each source is a table with the rows of its files as they are now.
# A path is a CSV, JSON, Excel or Parquet file, a folder or glob of them, or a Delta table.
[sources.orders]
path = "data/orders"
pk = ["id"]

# Each models/NAME.sql is a view. To send one on to Delta Lake:
# [sinks.revenue_delta]
# view = "revenue"
# format = "delta"
# path = "out/revenue"
)"},
    {"data/orders/january.csv", R"(id,day,region,amount
1,2026-01-05,north,30.00
2,2026-01-05,south,12.50
3,2026-01-12,north,7.25
4,2026-01-19,west,41.00
)"},
    {"models/revenue.sql", R"(SELECT region, count(*) AS orders, sum(amount) AS total
FROM orders
GROUP BY region
)"},
    {".gitignore", "/lake/\n/out/\n/lakelet-report.html\n"},
}};

void write_file(const fs::path& path, const char* text) {
  std::error_code problem;
  fs::create_directories(path.parent_path(), problem);
  std::ofstream file(path);
  if (file << text << std::flush) return;
  throw StorageError(fmt::format("cannot write {}: {}", path.string(),
                                 problem ? problem.message() : std::generic_category().message(errno)),
                     "give a folder that you may write to");
}

}  // namespace

ExitStatus execute(const InitCommand& command, const Options& /*options*/, Output& output) {
  const fs::path folder = command.folder;
  const auto is_there = [&](const char* name) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(folder / name, ignored));
  };
  for (const char* name : {"lakelet.toml", "models", "data/orders"}) {
    if (is_there(name))
      throw InvalidInputError((folder / name).string() + " is already there", "give a new or empty folder");
  }
  output.write_lines("Started a project in " + command.folder, Style::bold);
  for (const auto& [name, text] : project_files) {
    if (is_there(name)) continue;
    write_file(folder / name, text);
    output.write_lines(fmt::format("  {}", name));
  }
  const bool is_plain = command.folder.find_first_of(" \t\n'\"\\$`&|;<>()*?") == std::string::npos;
  output.write_lines(
      fmt::format("\nNext:\n  lakelet run {0}\n  lakelet sql {0} \"FROM revenue\"", is_plain ? command.folder : "DIR"));
  return ExitStatus::done;
}

}  // namespace lakelet::cli

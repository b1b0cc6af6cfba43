// The commands that compare a lake with another branch, tag or version, and go back to one.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/aligned_table.h"
#include "cli/commands.h"
#include "cli/listing.h"

namespace lakelet::cli {
namespace {

using DifferenceCells = std::vector<std::optional<std::string>>;

std::vector<std::string> notes_on_columns(const Difference& difference) {
  std::vector<std::string> notes;
  const auto note = [&](const char* label, const std::vector<std::string>& columns) {
    if (!columns.empty()) notes.push_back(fmt::format("{}: {}", label, fmt::join(columns, ", ")));
  };
  note("columns only here", difference.columns_only_here);
  note("columns only there", difference.columns_only_there);
  note("retyped", difference.retyped_columns);
  return notes;
}

DifferenceCells cells_of(const Difference& difference, std::string (*spell)(std::uint64_t)) {
  std::vector<std::string> notes = notes_on_columns(difference);
  if (difference.definition_changed) notes.insert(notes.begin(), "definition changed");
  return {difference.name,
          difference.kind,
          to_string(difference.status),
          spell(difference.only_here),
          spell(difference.only_there),
          fmt::to_string(fmt::join(notes, "; "))};
}

JsonTree describe_difference(const Difference& difference) {
  return {{"name", difference.name},
          {"kind", difference.kind},
          {"status", to_string(difference.status)},
          {"only_here", difference.only_here},
          {"only_there", difference.only_there},
          {"definition_changed", difference.definition_changed},
          {"columns_only_here", difference.columns_only_here},
          {"columns_only_there", difference.columns_only_there},
          {"retyped_columns", difference.retyped_columns}};
}

void print_differences(const std::vector<Difference>& differences, RowFormat format, Output& output) {
  const std::vector<Column> columns{
      {"name", ""}, {"kind", ""}, {"status", ""}, {"only_here", "BIGINT"}, {"only_there", "BIGINT"}, {"notes", ""}};
  if (format == RowFormat::json) {
    JsonTree json = JsonTree::array();
    for (const Difference& difference : differences) json.push_back(describe_difference(difference));
    print_json(json, output);
  } else if (format == RowFormat::jsonl) {
    for (const Difference& difference : differences) print_json(describe_difference(difference), output, -1);
  } else if (format == RowFormat::csv) {
    print_csv_header(columns, output);
    for (const Difference& difference : differences)
      print_csv_line(cells_of(difference, [](std::uint64_t count) { return std::to_string(count); }), output);
  } else if (differences.empty()) {
    output.write_lines("no differences");
  } else {
    AlignedTable table(columns, output);
    for (const Difference& difference : differences) table.add(cells_of(difference, format_number));
    table.finish(format_count(differences.size(), "difference"));
  }
}

JsonTree describe_rollback(const RollbackReport& report) {
  JsonTree json{{"version", report.version},   {"target", report.target},   {"committed", report.committed},
                {"restored", report.restored}, {"dropped", report.dropped}, {"writes", JsonTree::array()}};
  for (const auto& [sink, action, inserted, deleted] : report.writes) {
    json["writes"].push_back(
        {{"sink", sink}, {"action", to_string(action)}, {"inserted", inserted}, {"deleted", deleted}});
  }
  json["detached_sinks"] = report.detached_sinks;
  return json;
}

}  // namespace

ExitStatus execute(const DiffCommand& command, const Options& options, Output& output) {
  const Lake lake = open_lake(command, options, Access::read);
  output.progress().show("comparing");
  if (!command.table) {
    print_differences(lake.diff(command.against), command.format, output);
    return ExitStatus::done;
  }
  const DifferingRows found = lake.diff(*command.table, command.against);
  for (const std::string& note : notes_on_columns(found.summary)) output.print_remark(note);
  print_rows(found.rows, command.format, output);
  return ExitStatus::done;
}

ExitStatus execute(const RollbackCommand& command, const Options& options, Output& output) {
  const RollbackReport report = open_lake(command, options, Access::write).rollback(command.target, command.options);
  if (command.json) {
    print_json(describe_rollback(report), output);
    return ExitStatus::done;
  }
  for (const std::string& name : report.restored) print_outcome(name + ": restored", output);
  for (const std::string& name : report.dropped) print_outcome(name + ": dropped", output);
  if (!report.writes.empty() || !report.detached_sinks.empty()) {
    Report sinks;
    sinks.writes = report.writes;
    sinks.detached_sinks = report.detached_sinks;
    print_outcome(to_string(sinks), output);
  }
  output.write_lines(report.committed
                         ? fmt::format("rolled back to version {}, as version {}", report.target, report.version)
                         : fmt::format("nothing to roll back: the lake is as it was at version {}", report.target));
  return ExitStatus::done;
}

}  // namespace lakelet::cli

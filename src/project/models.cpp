#include "project/models.h"

#include <duckdb/parser/parser.hpp>

#include "project/names.h"
#include "project/project_text.h"
#include "sources/files/file_listing.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

/// Returns the text without the semicolons at its end, and without whatever follows those.
std::string query_of(const std::string& text, const std::string& origin) {
  auto tokens = duckdb::Parser::Tokenize(text);
  std::erase_if(tokens,
                [](const auto& token) { return token.type == duckdb::SimplifiedTokenType::SIMPLIFIED_TOKEN_COMMENT; });
  std::size_t end = text.size();
  for (; !tokens.empty() && text[tokens.back().start] == ';'; tokens.pop_back()) end = tokens.back().start;
  if (tokens.empty()) throw InvalidInputError(origin + " holds no query", "write one SELECT in it, or delete it");
  // The tokenizer stops without a word at a quote that is never closed, so the parser must see what comes after.
  try {
    if (end != text.size()) duckdb::Parser().ParseQuery(text.substr(end));
  } catch (const duckdb::Exception&) {
    end = text.size();
  }
  std::string query = text.substr(0, end);
  StringUtil::RTrim(query);
  return query;
}

/// Returns what `read` does, or else notes its error, so that one run reports all such files.
std::string read_or_note(Project& project, const std::string& name, const std::function<std::string()>& read) {
  try {
    return read();
  } catch (const LakeletError&) {
    project.unreadable.push_back({name, std::current_exception()});
    return "";
  }
}

}  // namespace

std::vector<fs::path> list_project_files(const fs::path& project, const char* folder, std::string_view extension) try {
  std::vector<fs::path> files;
  if (!fs::exists(fs::symlink_status(project / folder))) return files;
  fs::recursive_directory_iterator at(project / folder, fs::directory_options::follow_directory_symlink);
  for (; at != fs::recursive_directory_iterator(); ++at) {
    if (is_scratch_file(at->path().filename())) {
      at.disable_recursion_pending();
      continue;
    }
    if (at->is_directory()) continue;
    const fs::path file = at->path().lexically_relative(project);
    const fs::path lower = StringUtil::Lower(file.filename());
    if (lower.extension() == extension) {
      files.push_back(file);
    } else if (lower.native().ends_with(std::string(extension) + ".txt")) {
      throw InvalidInputError(fmt::format("{}: its name must end in {}", file.string(), extension),
                              "rename it; some editors add .txt unasked");
    }
  }
  std::ranges::sort(files);
  return files;
} catch (const fs::filesystem_error& error) {
  throw StorageError(fmt::format("cannot list {}: {}", (project / folder).string(), error.code().message()),
                     "check that it is a folder that you may read");
}

void read_sql_files(Project& project) {
  const auto read_query = [&](const std::string& name, const fs::path& file) {
    return read_or_note(project, name, [&] { return query_of(read_project_text(project.folder, file), file); });
  };
  for (const fs::path& file : list_project_files(project.folder, models_folder, ".sql")) {
    const std::string name = canonical_name_at(file, file.stem());
    project.models.push_back({name, {.query = read_query(name, file), .from_project = true}, file});
  }
  for (const fs::path& file : list_project_files(project.folder, tests_folder, ".sql")) {
    if (std::string query = read_query(file, file); !query.empty()) project.tests.push_back({std::move(query), file});
  }
  for (const fs::path& file : list_project_files(project.folder, macros_folder, ".sql")) {
    project.macro_files.push_back(
        {read_or_note(project, file, [&] { return read_project_text(project.folder, file); }), file});
  }
}

std::vector<StepDefinition> read_steps(const fs::path& project, const Extensions* extensions) {
  const std::vector<fs::path> files = list_project_files(project, models_folder, ".py");
  if (files.empty()) return {};
  if (extensions == nullptr || !extensions->load_steps) {
    throw UnsupportedError(files.front().string() + ": this program does not run steps written in Python",
                           "use the `lakelet` command of the Python package");
  }
  std::vector<StepDefinition> steps = extensions->load_steps(project, files);
  for (StepDefinition& step : steps) {
    step.code = fmt::format("{:016x}", checksum(step.code));
    for (std::string& name : step.reads) name = canonical_name_at(step.origin, name);
    for (std::string& name : step.writes) name = canonical_name_at(step.origin, name);
  }
  return steps;
}

}  // namespace lakelet

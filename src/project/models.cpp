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
    duckdb::Parser().ParseQuery(text.substr(end));
  } catch (const duckdb::Exception&) {
    end = text.size();
  }
  std::string query = text.substr(0, end);
  StringUtil::RTrim(query);
  return query;
}

ViewSpecification read_model(const fs::path& project, const fs::path& file) {
  ViewSpecification model{.name = file.stem(), .settings = {}, .origin = file};
  model.name = canonical_name_at(model.origin, model.name);
  model.settings = {.query = query_of(read_project_text(project, file), model.origin), .from_project = true};
  return model;
}

}  // namespace

std::vector<fs::path> list_models(const fs::path& project, std::string_view extension) try {
  std::vector<fs::path> files;
  if (!fs::exists(fs::symlink_status(project / models_folder))) return files;
  fs::recursive_directory_iterator at(project / models_folder, fs::directory_options::follow_directory_symlink);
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
      throw InvalidInputError(fmt::format("{}: a model's name must end in {}", file.string(), extension),
                              "rename it; some editors add .txt unasked");
    }
  }
  std::ranges::sort(files);
  return files;
} catch (const fs::filesystem_error& error) {
  throw StorageError(fmt::format("cannot list {}: {}", (project / models_folder).string(), error.code().message()),
                     "check that it is a folder that you may read");
}

std::vector<ViewSpecification> read_models(const fs::path& project) {
  std::vector<ViewSpecification> models;
  for (const fs::path& file : list_models(project, ".sql")) models.push_back(read_model(project, file));
  return models;
}

std::vector<StepDefinition> read_steps(const fs::path& project, const Extensions* extensions) {
  const std::vector<fs::path> files = list_models(project, ".py");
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

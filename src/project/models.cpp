#include "project/models.h"

#include <duckdb/parser/parser.hpp>

#include "connectors/files/file_listing.h"
#include "project/project_text.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> list_models(const fs::path& project) {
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
    const fs::path lower = duckdb::StringUtil::Lower(file.filename());
    if (lower.extension() == ".sql") {
      files.push_back(file);
    } else if (lower.extension() == ".py") {
      throw UnsupportedError(file.string() + ": this release does not run steps written in Python",
                             "write it as SQL, or move it out of models/");
    } else if (lower.native().ends_with(".sql.txt")) {
      throw InvalidInputError(file.string() + ": a model's name must end in .sql",
                              "rename it; some editors add .txt unasked");
    }
  }
  std::ranges::sort(files);
  return files;
}

/// Without the semicolons at its end, and whatever follows those.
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
  duckdb::StringUtil::RTrim(query);
  return query;
}

ViewSpecification read_model(const fs::path& project, const fs::path& file) {
  ViewSpecification model{.name = file.stem(), .settings = {}, .origin = file};
  try {
    model.name = canonical_name(model.name);
  } catch (LakeletError& error) {
    error.locate(model.origin);
    throw;
  }
  model.settings = {.query = query_of(read_project_text(project, file), model.origin), .from_project = true};
  return model;
}

}  // namespace

std::vector<ViewSpecification> read_models(const fs::path& project) {
  std::vector<ViewSpecification> models;
  try {
    for (const fs::path& file : list_models(project)) models.push_back(read_model(project, file));
  } catch (const fs::filesystem_error& error) {
    throw StorageError(fmt::format("cannot list {}: {}", (project / models_folder).string(), error.code().message()),
                       "check that it is a folder that you may read");
  }
  return models;
}

}  // namespace lakelet

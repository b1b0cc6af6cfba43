// A project as its files define it: lakelet.toml, models/, tests/ and macros/.
#pragma once

#include <filesystem>

#include "commands/refresh.h"
#include "formats/file_settings.h"
#include "lakelet/extensions.h"

namespace lakelet {

/// A source that has versions, such as a Delta table, and is not made of files.
struct ProjectSource {
  std::string name;
  std::string origin;
  ConnectorSettings settings;
  SourceOptions options{};
};

struct ProjectSink {
  std::string name;
  std::string origin;
  std::string view;
  ConnectorSettings settings;
  StoredSinkOptions options;
};

/// A file of SQL that could not be read.
struct UnreadableFile {
  /// The name of its model, or else its path.
  std::string name;
  std::exception_ptr error;
};

struct Project {
  /// The absolute path of the project's folder.
  std::filesystem::path folder;
  /// The lake's absolute path, or its URI as it was written.
  std::string lake;
  std::vector<FileSettings> file_sources{};
  std::vector<ProjectSource> versioned_sources{};
  /// The models that are materialized views, and those that are plain views.
  std::vector<ViewSpecification> models{};
  std::vector<ViewSpecification> plain_models{};
  /// The checks of each model and source. Those of a source are in its own settings too.
  std::map<std::string, CheckList, NameOrder> checks{};
  std::vector<SqlText> tests{};
  std::vector<SqlText> macro_files{};
  /// A model among these is also among the models, with an empty query.
  std::vector<UnreadableFile> unreadable{};
  /// In these steps, `code` is a hash and the tables' names are canonical.
  std::vector<StepDefinition> steps{};
  std::vector<ProjectSink> sinks{};
  std::optional<std::chrono::microseconds> retain{};

  bool has_source(const std::string& name) const;
  bool has_model(const std::string& name) const;
  NameSet model_names() const;
  /// The names of the tables that steps write.
  NameSet step_tables() const;
  /// Calls `visit` with the name and the origin of each source, and then of each model.
  void for_each_source_and_model(const std::function<void(const std::string&, const std::string&)>& visit) const;
};

/// Reads no data and opens no lake. An error names the file and line at fault. `lake` replaces the project's own.
Project load_project(const std::filesystem::path& folder, const Options& options,
                     const std::optional<std::string>& lake);

/// Finds a definition by name, in any letter case. Returns null if there is none.
template <class Definition>
const Definition* find_named(const std::vector<Definition>& definitions, const std::string& name) {
  const auto found =
      std::ranges::find_if(definitions, [&](const Definition& one) { return StringUtil::CIEquals(one.name, name); });
  return found == definitions.end() ? nullptr : &*found;
}

/// Whether the folder holds lakelet.toml or models/.
bool is_project(const std::filesystem::path& folder);

/// Returns the folder's absolute path. Throws NotFoundError unless it is a project.
std::filesystem::path project_folder(const std::filesystem::path& given);

}  // namespace lakelet

// A project as its files define it: lakelet.toml and models/.
#pragma once

#include <filesystem>

#include "commands/refresh.h"
#include "formats/file_settings.h"
#include "lakelet/extensions.h"

namespace lakelet {

/// One that has versions.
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

struct Project {
  /// Absolute.
  std::filesystem::path folder;
  /// An absolute path, or a URI as it was written.
  std::string lake;
  std::vector<FileSettings> file_sources{};
  std::vector<ProjectSource> versioned_sources{};
  std::vector<ViewSpecification> models{};
  /// Their `code` is a hash, and their tables' names are canonical.
  std::vector<StepDefinition> steps{};
  std::vector<ProjectSink> sinks{};
  std::optional<std::chrono::microseconds> retain{};

  bool has_source(const std::string& name) const;
};

/// Reads no data and opens no lake. An error names the file and line at fault.
Project load_project(const std::filesystem::path& folder, const Options& options);

/// Null if none of the definitions has that name.
template <class Definition>
const Definition* find_named(const std::vector<Definition>& definitions, const std::string& name) {
  const auto found = std::ranges::find_if(
      definitions, [&](const Definition& one) { return duckdb::StringUtil::CIEquals(one.name, name); });
  return found == definitions.end() ? nullptr : &*found;
}

/// Whether it holds lakelet.toml or models/.
bool is_project(const std::filesystem::path& folder);

/// Absolute. NotFoundError unless it is a project.
std::filesystem::path project_folder(const std::filesystem::path& given);

/// Reads only lakelet.toml.
std::string lake_of_project(const std::filesystem::path& folder);

}  // namespace lakelet

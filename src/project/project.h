// A project as its files define it: lakelet.toml and models/*.sql.
#pragma once

#include <filesystem>

#include "connectors/files/file_settings.h"
#include "pipeline/refresh.h"

namespace lakelet {

struct Project {
  /// Absolute.
  std::filesystem::path folder;
  /// An absolute path, or a URI as it was written.
  std::string lake;
  std::vector<FileSettings> sources{};
  std::vector<ViewSpecification> models{};
};

/// Reads no data and opens no lake. An error names the file and line at fault.
Project load_project(const std::filesystem::path& folder);

/// Whether it holds lakelet.toml or models/.
bool is_project(const std::filesystem::path& folder);

/// Reads only lakelet.toml.
std::string lake_of_project(const std::filesystem::path& folder);

}  // namespace lakelet

// Reads a file that a person wrote, however their editor saved it.
#pragma once

#include <filesystem>
#include <string>

namespace lakelet {

/// Returns UTF-8 with LF line ends and no byte-order mark. `name` is relative to `folder`, and errors start with it.
std::string read_project_text(const std::filesystem::path& folder, const std::string& name);

}  // namespace lakelet

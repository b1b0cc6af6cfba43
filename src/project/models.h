// Finds and reads a project's models.
#pragma once

#include <filesystem>

#include "pipeline/refresh.h"

namespace lakelet {

constexpr const char* models_folder = "models";

/// One for each .sql file at any depth under models/, named after the file, in the order of their paths.
std::vector<ViewSpecification> read_models(const std::filesystem::path& project);

}  // namespace lakelet

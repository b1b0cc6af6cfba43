// Finds and reads a project's models.
#pragma once

#include <filesystem>

#include "commands/refresh.h"
#include "lakelet/extensions.h"

namespace lakelet {

constexpr const char* models_folder = "models";

/// One for each .sql file at any depth under models/, named after the file, in the order of their paths.
std::vector<ViewSpecification> read_models(const std::filesystem::path& project);

/// Those in the .py files there, which `extensions` runs. UnsupportedError if there is such a file and it cannot.
std::vector<StepDefinition> read_steps(const std::filesystem::path& project, const Extensions* extensions);

/// Relative to the project, and sorted.
std::vector<std::filesystem::path> list_models(const std::filesystem::path& project, std::string_view extension);

}  // namespace lakelet

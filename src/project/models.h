// Finds and reads a project's models.
#pragma once

#include <filesystem>

#include "commands/refresh.h"
#include "lakelet/extensions.h"

namespace lakelet {

constexpr const char* models_folder = "models";

/// Reads a view from each .sql file at any depth under models/, named after the file, in the order of their paths.
std::vector<ViewSpecification> read_models(const std::filesystem::path& project);

/// Has `extensions` load the steps in any .py files under models/. Throws UnsupportedError if it has no way to.
std::vector<StepDefinition> read_steps(const std::filesystem::path& project, const Extensions* extensions);

/// Lists the files with that extension under models/, sorted, and relative to the project.
std::vector<std::filesystem::path> list_models(const std::filesystem::path& project, std::string_view extension);

}  // namespace lakelet

// Finds and reads a project's models, tests and macros.
#pragma once

#include <filesystem>

#include "project/project.h"

namespace lakelet {

constexpr const char* models_folder = "models";
constexpr const char* tests_folder = "tests";
constexpr const char* macros_folder = "macros";

/// Reads each .sql file at any depth under those three folders, in the order of their paths. A model is named after its
/// file.
void read_sql_files(Project& project);

/// Has `extensions` load the steps in any .py files under models/. Throws UnsupportedError if it has no way to.
std::vector<StepDefinition> read_steps(const std::filesystem::path& project, const Extensions* extensions);

/// Lists the files with that extension under one of the project's folders, sorted, and relative to the project.
std::vector<std::filesystem::path> list_project_files(const std::filesystem::path& project, const char* folder,
                                                      std::string_view extension);

}  // namespace lakelet

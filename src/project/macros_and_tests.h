// Turns a project's macros/ and tests/ into what the lake stores of them.
#pragma once

#include "project/project.h"

namespace lakelet {

/// The file of each macro, by key.
using MacroFiles = std::map<std::string, std::string, NameOrder>;

// Each of these records a file with an error in `stage`, as a failure.

/// Stores the project's macros in the transaction. It does not bind them, since they may read models.
MacroFiles store_macros(Session& session, const Project& project, RefreshStage& stage);
/// Binds the macros that have changed, once the models are there. One that reads a model which is still missing is
/// left as it was. Returns what happened to the others.
std::vector<Action> bind_macros(Session& session, const Project& project, const MacroFiles& files, RefreshStage& stage);

std::vector<ViewSpecification> specify_tests(const Snapshot& snapshot, const Project& project, RefreshStage& stage);

}  // namespace lakelet

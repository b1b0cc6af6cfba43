// A run drops what its project made and no longer defines, and never touches what it did not make.
#pragma once

#include "project/project.h"

namespace lakelet {

/// Throws InvalidInputError if one of the project's names belongs to something that the project did not create.
void check_names_are_free(const Snapshot& snapshot, const Project& project);

struct DropRequest {
  /// The keys of the macros and the names of the tests' views that the project defines.
  const NameSet& defined;
  /// What has been held back stays as it is.
  const RefreshStage& stage;
  /// Whether what a view still reads stays, unless the project needs its name. A refresh of a part of the project may
  /// not reach that view, and so not learn that it has been edited to read something else.
  bool spares_what_is_read = false;
  bool allow_drop = false;
};

/// Adds what it drops to `dropped`, by name, each with the title by which reports know it.
void drop_undefined(Session& session, const Project& project, const DropRequest& request,
                    std::vector<std::pair<std::string, std::string>>& dropped);

}  // namespace lakelet

// Which commit, on which branch, made something what it is.
#pragma once

#include "lakelet/options.h"

namespace lakelet {

/// A commit, and the id of the branch that it was made on.
struct CommitId {
  Version branch = 0;
  Version version = 0;

  bool operator==(const CommitId&) const = default;
};

/// Where a relation comes from, so that branches can be merged without their history.
struct Origin {
  /// The commit since which there has been a relation of this name.
  CommitId created;
  /// The last change to a table's contents, a view's definition or a source's settings. A merge keeps it.
  CommitId changed;
};

}  // namespace lakelet

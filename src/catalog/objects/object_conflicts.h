// The part of a rebase that is about plain views, macros, types and comments.
#pragma once

#include "catalog/writes.h"

namespace lakelet {

/// Throws ConflictError if `writes` and the commits from `base` to `head` changed the same object, or if together they
/// leave something that neither writer has bound: a new user of what the other changed, a cycle, or a stray comment.
void check_objects(const Writes& writes, const Snapshot& base, const Snapshot& head);

}  // namespace lakelet

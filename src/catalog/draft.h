// What an open transaction has done to one name.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

struct Draft {
  /// The table before `changes`: the one in the transaction's snapshot, or a new and empty one. Null once dropped.
  TablePtr table;
  Changes changes{};
  /// Set by anything but edits of a plain table's rows. Then any other commit to that name is a conflict.
  bool exclusive = false;
};

using Drafts = std::map<std::string, Draft, NameOrder>;

}  // namespace lakelet

// Finds CHECK constraints in a record, since a release that would not enforce them must refuse the lake.
#pragma once

#include <algorithm>

#include "base/json.h"

namespace lakelet {

/// `holder` is the JSON of a relation, of a table or of a change.
inline bool holds_check_constraints(const Json& holder) {
  if (holder.contains("schema") && holder.at("schema").contains("checks")) return true;
  for (const char* table : {"table", "replacement"}) {
    if (holder.contains(table) && holds_check_constraints(holder.at(table))) return true;
  }
  const auto changes = holder.find("changes");
  return changes != holder.end() && std::any_of(changes->begin(), changes->end(), holds_check_constraints);
}

}  // namespace lakelet

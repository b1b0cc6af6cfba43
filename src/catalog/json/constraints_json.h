// Finds CHECK constraints and indexes in a record, since a release that would not keep them must refuse the lake.
#pragma once

#include <algorithm>

#include "base/json.h"

namespace lakelet {

/// `holder` is the JSON of a relation, of a table or of a change.
inline bool has_schema_with(const Json& holder, const char* field) {
  if (holder.contains("schema") && holder.at("schema").contains(field)) return true;
  for (const char* table : {"table", "replacement"}) {
    if (holder.contains(table) && has_schema_with(holder.at(table), field)) return true;
  }
  const auto changes = holder.find("changes");
  return changes != holder.end() && std::any_of(changes->begin(), changes->end(),
                                                [&](const Json& change) { return has_schema_with(change, field); });
}

}  // namespace lakelet

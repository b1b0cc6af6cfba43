// The old versions that a view names, with AT or in a call of table_changes, also in its plain views and macros.
#pragma once

#include "catalog/lake_state.h"
#include "query/connection.h"

namespace lakelet {

struct NamedVersion {
  /// The table's canonical name.
  std::string table;
  AsOf as_of;
  /// Whether the query needs every later version too. It does if it reads changes, or names a time that moves.
  bool needs_later = false;
};

/// Changes the connection's time and time zone. A version that cannot be evaluated is left out: the query fails on it.
std::vector<NamedVersion> named_versions(Connection& connection, const Ref& ref, const View& view);
/// The same for all the branch's plain views and macros, whether or not a materialized view uses them.
std::vector<NamedVersion> versions_named_by_objects(Connection& connection, const Ref& ref, Timestamp now);

}  // namespace lakelet

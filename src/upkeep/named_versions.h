// The old versions that a view's query names, with AT or in a call of table_changes.
#pragma once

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
std::vector<NamedVersion> named_versions(Connection& connection, const View& view);

}  // namespace lakelet

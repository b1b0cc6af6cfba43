// The server's types, and the type in a lake that each arrives as.
#pragma once

#include <set>

#include "columnar/duckdb.h"
#include "connectors/postgres/server.h"

namespace lakelet::postgres {

/// The number by which the server's catalog knows a table or a type.
using ObjectId = std::uint32_t;

class ServerTypes {
 public:
  /// Reads these types from the catalog, with all that they are made of.
  ServerTypes(Server& server, const std::set<ObjectId>& types);

  /// `modifier` and `dimensions` are those that a column declares, as in numeric(10, 2)[][].
  LogicalType in_lake(ObjectId type, int modifier, int dimensions) const;
  /// Adds a mark for each label of an enum and each composite type within that type. Whatever changes the text of a
  /// stored value brings a new mark.
  void add_marks(ObjectId type, std::set<std::string>& marks) const;

 private:
  /// Each type by its id. The query in the constructor names the members.
  std::map<ObjectId, Json> types_;
};

}  // namespace lakelet::postgres

// All that a plan takes for granted besides its statement: what the names mean, and about how large the tables are.
#pragma once

#include "catalog/sql_object.h"
#include "query/connection.h"

namespace lakelet {

class PlanPremises {
 public:
  /// Notes what the connection's innermost LookupScope has been asked for. It keeps no table's rows alive.
  explicit PlanPremises(Connection& connection);

  /// Whether the statement would be bound in the same way now. If so, its tables are noted in the connection's scopes
  /// as binding would have done, since a transaction learns from those what it has read.
  bool hold_for(Connection& connection) const;

 private:
  struct NamedTable {
    std::string name;
    /// Null if no table had the name.
    SchemaPtr schema;
    std::uint64_t rows;
  };

  std::string time_zone_;
  idx_t temporary_version_;
  NameSet schemas_;
  std::vector<NamedTable> tables_;
  /// By key. Null stands for an object that was looked for in vain, and that would hide what was found instead.
  Records<SqlObject> objects_;
};

}  // namespace lakelet

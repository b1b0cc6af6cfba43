// Tells whether a table's rows have changed in a way that the log does not show. The server logs no row for a new
// default, a new type, a renamed label or a partition that comes or goes, but each of those leaves a mark in its
// catalog.
#pragma once

#include "connectors/postgres/table_shape.h"

namespace lakelet::postgres {

/// What a lake remembers of a shape, to compare it with a later one.
Json shape_marks(const TableShape& shape);

struct ShapeChange {
  /// Why only a new copy gives the right rows. It is empty if the log does.
  std::string reason_to_copy{};
  /// The columns that are new, and NULL in every row that the log does not bring.
  std::set<std::string> new_columns{};
  std::set<std::string> dropped_columns{};
  /// The partitions that are new, and empty.
  std::set<ObjectId> new_leaves{};
};

ShapeChange compare_shapes(const Json& earlier_marks, const TableShape& shape);

}  // namespace lakelet::postgres

// A Delta table's columns, in DuckDB's types and with the names and ids that they have in its files.
#pragma once

#include "columnar/field.h"
#include "connectors/delta/log/state.h"

namespace lakelet::delta {

/// A column, or a part of one at any depth.
struct DeltaColumn {
  std::string name{};
  /// The column's name in files, partition values and statistics.
  std::string physical_name{};
  /// The column's id, if the table uses column mapping.
  std::optional<std::int64_t> id{};
  LogicalType type{};
  bool nullable = true;
  bool is_partition = false;
  /// A struct's members, a list's item, or a map's key and value.
  std::vector<DeltaColumn> parts{};

  bool operator==(const DeltaColumn&) const = default;
};

struct DeltaSchema {
  /// Throws UnsupportedError for a feature or a column that cannot be read.
  DeltaSchema(const DeltaState& state, const std::string& address);

  Fields fields() const;
  /// Whether the rows of `earlier` read as they did, but for NULL in added columns and for types that a lake widens.
  bool continues(const DeltaSchema& earlier) const;

  std::vector<DeltaColumn> columns;
  /// Whether a file's columns are found by their ids and not by their names.
  bool matches_ids = false;
  /// The highest id that a column has ever had.
  std::int64_t last_id = 0;
};

/// Whether Delta's type widening allows that change of a type that is not nested.
bool delta_widens(const LogicalType& from, const LogicalType& to);

/// The name that Delta gives a type that is not nested; none if it has no such type.
std::optional<std::string> delta_type_name(const LogicalType& type);

}  // namespace lakelet::delta

// Rows that each lack other columns, as dicts and JSON objects do. A merge keeps the stored value of a column that a
// row lacks, and an insert gives it the default.
//
// Such rows have NULL there, and one more column that tells that from an explicit NULL. Being a column, it passes
// through Arrow and buffers like the others.
#pragma once

#include "columnar/field.h"

namespace lakelet {

/// Makes that extra column: a struct, never NULL, with a BOOLEAN for each of `columns` that is true if the row lacks
/// it.
Field absence_field(const std::vector<std::string>& columns);
bool is_absence_field(const Field& field);

/// Reads the column of `absence_field`, if the fields have one.
class Absences {
 public:
  explicit Absences(const Fields& fields);

  /// The position of that column among the fields.
  std::optional<idx_t> position() const { return position_; }
  /// Whether some row may lack that column.
  bool covers(const std::string& column) const { return members_.contains(column); }
  /// Gives a flag for each of `rows` that says whether it lacks `column`. Null if no row does.
  const bool* of(DataChunk& rows, const std::string& column) const;

 private:
  std::optional<idx_t> position_;
  duckdb::case_insensitive_map_t<idx_t> members_;
};

}  // namespace lakelet

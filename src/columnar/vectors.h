// Small operations on DuckDB's vectors that it lacks itself.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// DuckDB prints a DECIMAL that has no digit before its point as ".5". Gives such a type one, and any other as it is.
LogicalType with_whole_digit(const LogicalType& type);

/// A value as SQL would write it, cut to a length that suits a message.
std::string describe_value(const Vector& column, idx_t row);

/// A flat copy, whose lists hold the items of those rows and no others.
Vector flat_copy(const Vector& column, idx_t rows);

/// Makes the rows of a flat vector NULL, and with them the members of a struct and the items of an array.
void set_all_null(Vector& column, idx_t rows);
/// Does the same for just the rows that are NULL in `source`, which is flat too.
void copy_nulls(Vector& source, Vector& result, idx_t rows);

/// Takes each row from `chosen` where `choices` is true, and otherwise from `others`.
Vector choose_rows(const bool* choices, const Vector& chosen, const Vector& others, idx_t rows);

/// Whether `test` holds for a value that is not NULL. It flattens the column, whose values are kept as T.
template <class T, class Test>
bool any_value(Vector& column, idx_t rows, Test test) {
  const T* values = flat_values<T>(column, rows);
  for (idx_t row = 0; row < rows; ++row) {
    if (!FlatVector::IsNull(column, row) && test(values[row])) return true;
  }
  return false;
}

/// Whether a 128-bit integer is too long for a DECIMAL(38,0). If `is_unsigned`, the bits are those of a UHUGEINT.
bool has_39_digits(const hugeint_t& number, bool is_unsigned);

/// The first row that is not NULL.
std::optional<idx_t> find_value(Vector& column, idx_t rows);

/// The first map with a key that is NULL or repeated.
std::optional<idx_t> find_invalid_map(Vector& maps, idx_t rows);

}  // namespace lakelet

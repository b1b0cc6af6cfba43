#include "columnar/vectors.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include "columnar/value_texts.h"

namespace lakelet {

using duckdb::VectorOperations;

LogicalType with_whole_digit(const LogicalType& type) {
  if (type.id() != LogicalTypeId::DECIMAL) return type;
  const std::uint8_t scale = DecimalType::GetScale(type);
  return scale == DecimalType::GetWidth(type) && scale < 38 ? LogicalType::DECIMAL(scale + 1, scale) : type;
}

std::string describe_value(const Vector& column, idx_t row) {
  constexpr std::size_t most_bytes = 200;
  const duckdb::Value value = column.GetValue(row).DefaultCastAs(with_whole_digit(column.GetType()));
  return cut_text(column.GetType().IsNumeric() ? value.ToString() : value.ToSQLString(), most_bytes);
}

Vector flat_copy(const Vector& column, idx_t rows) {
  Vector copy(column.GetType(), std::max<idx_t>(rows, 1));
  VectorOperations::Copy(column, copy, rows, 0, 0);
  return copy;
}

void set_all_null(Vector& column, idx_t rows) {
  for (idx_t row = 0; row < rows; ++row) FlatVector::SetNull(column, row, true);
}

void copy_nulls(Vector& source, Vector& result, idx_t rows) {
  for (idx_t row = 0; row < rows; ++row) {
    if (FlatVector::IsNull(source, row)) FlatVector::SetNull(result, row, true);
  }
}

Vector choose_rows(const bool* choices, const Vector& chosen, const Vector& others, idx_t rows) {
  Vector both(others.GetType(), 2 * rows);
  VectorOperations::Copy(others, both, rows, 0, 0);
  VectorOperations::Copy(chosen, both, rows, 0, rows);
  SelectionVector picked(rows);
  for (idx_t row = 0; row < rows; ++row) picked.set_index(row, choices[row] ? rows + row : row);
  both.Slice(picked, rows);
  return flat_copy(both, rows);
}

bool has_39_digits(const hugeint_t& number, bool is_unsigned) {
  const hugeint_t limit = duckdb::Hugeint::POWERS_OF_TEN[most_decimal_digits];
  return number.upper < 0 ? is_unsigned || number <= -limit : number >= limit;
}

std::optional<idx_t> find_value(Vector& column, idx_t rows) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  for (idx_t row = 0; row < rows; ++row) {
    if (format.validity.RowIsValid(format.sel->get_index(row))) return row;
  }
  return std::nullopt;
}

std::optional<idx_t> find_invalid_map(Vector& maps, idx_t rows) {
  const auto are_valid = [&](idx_t count) {
    return duckdb::MapVector::CheckMapValidity(maps, count) == duckdb::MapInvalidReason::VALID;
  };
  if (are_valid(rows)) return std::nullopt;
  return *std::ranges::partition_point(std::views::iota(idx_t{0}, rows), [&](idx_t row) { return are_valid(row + 1); });
}

}  // namespace lakelet

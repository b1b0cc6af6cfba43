#include "columnar/parquet/pages/noncanonical_floats.h"

#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

template <class Float, class Bits>
bool has_noncanonical_float(Vector& column, idx_t rows) {
  const auto* values = flat_values<Float>(column, rows);
  const auto usual_nan = std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN());
  for (idx_t row = 0; row < rows; ++row) {
    if (duckdb::FlatVector::IsNull(column, row)) continue;
    const Float value = values[row];
    if (value == 0 ? std::signbit(value) : std::isnan(value) && std::bit_cast<Bits>(value) != usual_nan) return true;
  }
  return false;
}

bool has_noncanonical_float(Vector& column, idx_t rows) {
  switch (column.GetType().InternalType()) {
    case PhysicalType::FLOAT:
      return has_noncanonical_float<float, std::uint32_t>(column, rows);
    case PhysicalType::DOUBLE:
      return has_noncanonical_float<double, std::uint64_t>(column, rows);
    case PhysicalType::LIST:
      return has_noncanonical_float(duckdb::ListVector::GetEntry(column), duckdb::ListVector::GetListSize(column));
    case PhysicalType::STRUCT:
      return std::ranges::any_of(duckdb::StructVector::GetEntries(column),
                                 [&](const auto& member) { return has_noncanonical_float(*member, rows); });
    default:
      return false;
  }
}

}  // namespace

bool has_noncanonical_float(const duckdb::ColumnDataCollection& rows) {
  for (duckdb::column_t column = 0; column < rows.ColumnCount(); ++column) {
    if (has_one_equality(rows.Types()[column])) continue;
    for (DataChunk& chunk : rows.Chunks({column})) {
      if (has_noncanonical_float(chunk.data[0], chunk.size())) return true;
    }
  }
  return false;
}

}  // namespace lakelet

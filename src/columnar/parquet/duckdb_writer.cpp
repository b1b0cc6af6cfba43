#include "columnar/parquet/duckdb_writer.h"

#include <cmath>
#include <parquet_writer.hpp>

#include "columnar/nested_vectors.h"
#include "columnar/parquet/file_system.h"
#include "columnar/row_encoder.h"
#include "columnar/vectors.h"

namespace lakelet {
namespace {

/// Whether the number equals another that has other bits: it is -0.0, or an unusual NaN.
template <class Float, class Bits>
bool is_noncanonical(Float value) {
  constexpr auto usual_nan = std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN());
  return value == 0 ? std::signbit(value) : std::isnan(value) && std::bit_cast<Bits>(value) != usual_nan;
}

bool has_noncanonical_float(Vector& column, idx_t rows) {
  const PhysicalType type = column.GetType().InternalType();
  if (type == PhysicalType::FLOAT) return any_value<float>(column, rows, is_noncanonical<float, std::uint32_t>);
  if (type == PhysicalType::DOUBLE) return any_value<double>(column, rows, is_noncanonical<double, std::uint64_t>);
  if (!column.GetType().IsNested()) return false;
  const VectorParts parts = parts_of(column, rows);
  return std::ranges::any_of(parts.vectors, [&](Vector* part) { return has_noncanonical_float(*part, parts.size); });
}

bool has_noncanonical_float(const ColumnDataCollection& rows) {
  for (duckdb::column_t column = 0; column < rows.ColumnCount(); ++column) {
    if (has_one_equality(rows.Types()[column])) continue;
    for (DataChunk& chunk : rows.Chunks({column})) {
      if (has_noncanonical_float(chunk.data[0], chunk.size())) return true;
    }
  }
  return false;
}

}  // namespace

DuckdbWriter::DuckdbWriter(ClientContext& context, duckdb::FileSystem& file_system, const std::string& path,
                           const duckdb::vector<std::string>& names, const Types& types,
                           const DuckdbWriterOptions& options) {
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  const auto dictionary_limit = options.uses_dictionaries ? duckdb::optional_idx() : duckdb::optional_idx(0);
  duckdb::ChildFieldIDs ids;
  for (const auto& [name, id] : options.field_ids) ids.ids->emplace(name, duckdb::FieldID(id));
  writer_ = std::make_unique<duckdb::ParquetWriter>(
      context, file_system, path, types, names, duckdb_parquet::CompressionCodec::SNAPPY, std::move(ids),
      duckdb::ShreddingType(), options.footer_values, nullptr, dictionary_limit, dictionary_page_bytes,
      /*enable_bloom_filters=*/false, 0.01, /*compression_level=*/0, duckdb::ParquetVersion::V1,
      duckdb::GeoParquetVersion::NONE);
}

DuckdbWriter::~DuckdbWriter() = default;

void DuckdbWriter::write_row_group(ColumnDataCollection& rows) { writer_->Flush(rows, transform_); }

void DuckdbWriter::finish() { writer_->Finalize(); }

ByteBuffer encode_parquet(ClientContext& context, const duckdb::vector<std::string>& names, ColumnDataCollection& rows,
                          std::map<std::string, FieldId> field_ids) {
  ByteBuffer file;
  const std::unique_ptr<duckdb::FileSystem> file_system = make_writing_file_system(file);
  DuckdbWriter writer(context, *file_system, "memory", names, rows.Types(),
                      {.field_ids = std::move(field_ids), .uses_dictionaries = !has_noncanonical_float(rows)});
  writer.write_row_group(rows);
  writer.finish();
  return file;
}

}  // namespace lakelet

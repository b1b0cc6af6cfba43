#include "columnar/parquet/pages/nested_column.h"

#include <parquet_writer.hpp>

#include "columnar/parquet/file_system.h"
#include "columnar/parquet/pages/noncanonical_floats.h"

namespace lakelet {
namespace {

ByteBuffer write_file(duckdb::ClientContext& context, const Field& field, duckdb::ColumnDataCollection& rows) {
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  // DuckDB's dictionary would keep only one of two equal numbers.
  const duckdb::optional_idx dictionary_limit =
      has_noncanonical_float(rows) ? duckdb::optional_idx(0) : duckdb::optional_idx();
  duckdb::ChildFieldIDs ids;
  ids.ids->emplace(field.name, duckdb::FieldID(field.id));
  ByteBuffer file;
  const std::unique_ptr<duckdb::FileSystem> file_system = make_writing_file_system(file);
  duckdb::ParquetWriter writer(context, *file_system, "fragment", {field.type}, {field.name},
                               duckdb_parquet::CompressionCodec::SNAPPY, std::move(ids), duckdb::ShreddingType(), {},
                               nullptr, dictionary_limit, dictionary_page_bytes, /*enable_bloom_filters=*/false, 0.01,
                               /*compression_level=*/0, duckdb::ParquetVersion::V1, duckdb::GeoParquetVersion::NONE);
  duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform;
  writer.Flush(rows, transform);
  writer.Finalize();
  return file;
}

}  // namespace

EncodedColumn encode_nested(duckdb::ClientContext& context, const Field& field, duckdb::ColumnDataCollection& rows) {
  const ByteBuffer file = write_file(context, field, rows);
  const std::size_t footer_end = file.size() - 2 * sizeof(std::uint32_t);
  const auto footer_bytes = load<std::uint32_t>(file.data() + footer_end);
  duckdb_parquet::FileMetaData footer;
  read_thrift(file.view().substr(footer_end - footer_bytes, footer_bytes), footer);

  EncodedColumn column{{footer.schema.begin() + 1, footer.schema.end()}, {}};
  for (const duckdb_parquet::ColumnChunk& written : footer.row_groups.at(0).columns) {
    ColumnChunk& chunk = column.chunks.emplace_back();
    duckdb_parquet::ColumnMetaData& metadata = chunk.metadata = written.meta_data;
    const std::int64_t start = metadata.__isset.dictionary_page_offset
                                   ? std::exchange(metadata.dictionary_page_offset, 0)
                                   : metadata.data_page_offset;
    metadata.data_page_offset -= start;
    chunk.bytes.append(
        file.view().substr(static_cast<std::size_t>(start), static_cast<std::size_t>(metadata.total_compressed_size)));
  }
  return column;
}

}  // namespace lakelet

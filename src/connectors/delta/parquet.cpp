#include "connectors/delta/parquet.h"

#include <duckdb/common/type_visitor.hpp>
#include <parquet_writer.hpp>

#include "columnar/parquet/file_system.h"
#include "columnar/parquet/pages/noncanonical_floats.h"

namespace lakelet::delta {

std::unique_ptr<ParquetInput> open_parquet(duckdb::ClientContext& context, const DeltaFolder& folder,
                                           const std::string& key) {
  auto input = std::make_unique<ParquetInput>(
      context, folder.open(key), ParquetInputOptions{folder.store().address(key), /*is_in_table=*/true, misfit_hint});
  // In Delta, INT96 is always a `timestamp`, which has a zone. No other type takes this one.
  Fields zoned = input->fields();
  for (Field& field : zoned) {
    field.type = duckdb::TypeVisitor::VisitReplace(field.type, [](const LogicalType& part) {
      return part.id() == LogicalTypeId::TIMESTAMP ? LogicalType(LogicalType::TIMESTAMP_TZ) : part;
    });
  }
  input->fit_types_to(zoned);
  return input;
}

Bytes encode_parquet(duckdb::ClientContext& context, const duckdb::vector<std::string>& names,
                     duckdb::ColumnDataCollection& rows) {
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  const duckdb::optional_idx dictionary_limit =
      has_noncanonical_float(rows) ? duckdb::optional_idx(0) : duckdb::optional_idx();
  ByteBuffer file;
  const auto file_system = make_writing_file_system(file);
  duckdb::ParquetWriter writer(context, *file_system, "part", rows.Types(), names,
                               duckdb_parquet::CompressionCodec::SNAPPY, duckdb::ChildFieldIDs(),
                               duckdb::ShreddingType(), {}, nullptr, dictionary_limit, dictionary_page_bytes,
                               /*enable_bloom_filters=*/false, 0.01, /*compression_level=*/0,
                               duckdb::ParquetVersion::V1, duckdb::GeoParquetVersion::NONE);
  duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform;
  writer.Flush(rows, transform);
  writer.Finalize();
  return Bytes(file.view());
}

}  // namespace lakelet::delta

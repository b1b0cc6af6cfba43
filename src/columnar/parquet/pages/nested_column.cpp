#include "columnar/parquet/pages/nested_column.h"

#include "columnar/parquet/duckdb_writer.h"

namespace lakelet {

EncodedColumn encode_nested(ClientContext& context, const Field& field, ColumnDataCollection& rows) {
  const ByteBuffer file = encode_parquet(context, {field.name}, rows, {{field.name, field.id}});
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

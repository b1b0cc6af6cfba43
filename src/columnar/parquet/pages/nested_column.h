// A nested column of a row group. DuckDB writes it as a file of its own in memory, which is then taken apart.
#pragma once

#include "columnar/field.h"
#include "columnar/parquet/pages/column_chunk.h"

namespace lakelet {

struct EncodedColumn {
  /// The column's elements in the file's schema.
  std::vector<duckdb_parquet::SchemaElement> schema;
  /// One chunk for each leaf of `schema`.
  std::vector<ColumnChunk> chunks;
};

/// Encodes `rows`, whose one column is `field`, and leaves them empty.
EncodedColumn encode_nested(ClientContext& context, const Field& field, ColumnDataCollection& rows);

}  // namespace lakelet

// A nested column of a row group. DuckDB writes it as a file of its own in memory, which is then taken apart.
#pragma once

#include "columnar/field.h"
#include "columnar/parquet/pages/column_chunk.h"

namespace lakelet {

struct EncodedColumn {
  /// Its part of the file's schema.
  std::vector<duckdb_parquet::SchemaElement> schema;
  /// One for each leaf of that.
  std::vector<ColumnChunk> chunks;
};

/// Leaves `rows` empty.
EncodedColumn encode_nested(duckdb::ClientContext& context, const Field& field, duckdb::ColumnDataCollection& rows);

}  // namespace lakelet

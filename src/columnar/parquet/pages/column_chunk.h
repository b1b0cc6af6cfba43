// Encodes one column of a row group in small pages, so that a row can be read without the rest.
//
// Repeated values get a dictionary, other integers are stored as deltas, and the rest plainly. Only what is left
// bulky is compressed: decompressing a page takes many times as long as finding a value in it.
#pragma once

#include "columnar/parquet/pages/column_values.h"

namespace lakelet {

/// One encoded column of a row group. The offsets in `metadata` and `pages` count from the first of `bytes`.
struct ColumnChunk {
  ByteBuffer bytes;
  duckdb_parquet::ColumnMetaData metadata;
  /// Where each page is. Empty for a nested column, whose pages DuckDB wrote.
  duckdb_parquet::OffsetIndex pages;
};

/// Encodes the values in pages of at most `page_rows` rows. The caller fills in the column's name and type.
ColumnChunk encode_chunk(const ColumnValues& values, std::size_t page_rows);

}  // namespace lakelet

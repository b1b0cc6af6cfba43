// Encodes one column of a row group in small pages, so that a row can be read without the rest.
//
// Repeated values get a dictionary, other integers are stored as deltas, and the rest plainly. Only what is left
// bulky is compressed: decompressing a page takes many times as long as finding a value in it.
#pragma once

#include "columnar/parquet/pages/column_values.h"

namespace lakelet {

/// Its offsets count from its own first byte.
struct ColumnChunk {
  ByteBuffer bytes;
  duckdb_parquet::ColumnMetaData metadata;
  /// Empty unless the pages are ours.
  duckdb_parquet::OffsetIndex pages;
};

/// Leaves the column's name and type to the caller.
ColumnChunk encode_chunk(const ColumnValues& values, std::size_t page_rows);

}  // namespace lakelet

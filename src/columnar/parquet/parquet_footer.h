// The footer of a Parquet file, in the form in which DuckDB's decoders take it.
#pragma once

#include <parquet_types.h>

#include "columnar/field.h"

namespace duckdb {
class ParquetFileMetadataCache;
}

namespace lakelet {

/// A column, or a part of one at any depth.
struct ParquetColumn {
  std::string name;
  std::optional<FieldId> id;
  LogicalType type;
  /// A struct's members or a list's item. A map's item is a struct of its key and its value.
  std::vector<ParquetColumn> parts;
  /// The index of the column's first chunk in each row group. Each leaf of the schema has one chunk.
  std::size_t chunk = 0;
};

/// Reads and parses the footer of a file that `file_to_read` gave. Throws DuckDB's errors, as ParquetFooter does.
duckdb_parquet::FileMetaData read_parquet_metadata(ClientContext& context, const duckdb::OpenFileInfo& file);

/// The value that the file's writer put in the footer under that key.
std::optional<ByteView> footer_value(const duckdb_parquet::FileMetaData& metadata, ByteView key);

/// Whether that element of a schema holds values, and not other elements.
inline bool is_leaf(const duckdb_parquet::SchemaElement& element) {
  return element.__isset.type && element.num_children <= 0;
}

/// Whether that element has this converted type, which is the format's older way to give a logical type.
inline bool has_converted_type(const duckdb_parquet::SchemaElement& element, duckdb_parquet::ConvertedType::type type) {
  return element.__isset.converted_type && element.converted_type == type;
}

/// A parsed footer. It is immutable, so scans on several threads can share it.
struct ParquetFooter {
  /// DuckDB takes `metadata` in place of the file's own footer, so changes to it change how the file is read.
  ParquetFooter(ClientContext& context, const duckdb::OpenFileInfo& file, duckdb_parquet::FileMetaData metadata);

  const duckdb_parquet::FileMetaData& metadata() const;
  std::size_t memory_bytes() const;
  /// The sum of the row groups' rows. Some writers leave the footer's own count at zero.
  std::uint64_t rows() const { return row_group_starts.back(); }

  duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> parsed;
  /// The file's columns, in the types that DuckDB gives them.
  std::vector<ParquetColumn> columns;
  /// Where each row group starts, and where the last one ends.
  std::vector<std::uint64_t> row_group_starts{0};
};

}  // namespace lakelet

// Writes Parquet with DuckDB's own writer: the files of sinks, and the nested columns of a lake's files. ParquetWriter,
// which writes a lake's files, differs in that it makes small pages and checksums.
#pragma once

#include "columnar/field.h"

namespace duckdb {
class ParquetWriter;
class ParquetWriteTransformData;
}  // namespace duckdb

namespace lakelet {

struct DuckdbWriterOptions {
  /// The field ids of the columns that are to have one, by name.
  std::map<std::string, FieldId> field_ids{};
  /// The keys and values to put in the footer.
  duckdb::vector<std::pair<std::string, std::string>> footer_values{};
  /// A dictionary keeps only one of two equal numbers, such as 0.0 and -0.0, and DuckDB turns dictionaries off only for
  /// a whole file. So this must be false if the rows may have such numbers.
  bool uses_dictionaries = true;
};

/// Writes one file, compressed with Snappy. Throws DuckDB's errors.
class DuckdbWriter {
 public:
  DuckdbWriter(ClientContext& context, duckdb::FileSystem& file_system, const std::string& path,
               const duckdb::vector<std::string>& names, const Types& types, const DuckdbWriterOptions& options);
  DuckdbWriter(const DuckdbWriter&) = delete;
  DuckdbWriter& operator=(const DuckdbWriter&) = delete;
  ~DuckdbWriter();

  /// Writes `rows`, if there are any, as one row group, and leaves them empty.
  void write_row_group(ColumnDataCollection& rows);
  void finish();

 private:
  std::unique_ptr<duckdb::ParquetWriter> writer_;
  duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform_;
};

/// Gives the bytes of a file that has `rows` as its one row group, and leaves them empty. It uses dictionaries unless
/// they would change a value.
ByteBuffer encode_parquet(ClientContext& context, const duckdb::vector<std::string>& names, ColumnDataCollection& rows,
                          std::map<std::string, FieldId> field_ids = {});

}  // namespace lakelet

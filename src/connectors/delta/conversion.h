// Gives what a Delta table stores, in a file or as a partition value, the type that its column has today.
#pragma once

#include "columnar/parquet/parquet_input.h"
#include "connectors/delta/folder.h"
#include "connectors/delta/schema.h"

namespace lakelet::delta {

/// Opens one of the table's Parquet files. Throws CorruptDataError if it is missing or is not Parquet.
std::unique_ptr<ParquetInput> open_parquet(ClientContext& context, const DeltaFolder& folder, const std::string& key);

/// Converts the values of one file, which its errors name by `address`. The time zone of `context` must be UTC.
class FileConverter {
 public:
  FileConverter(ClientContext& context, const DeltaSchema& schema, std::string address)
      : context_(context), matches_ids_(schema.matches_ids), address_(std::move(address)) {}

  /// Finds `column` among a file's columns or a stored struct's members. Gives none if it is absent, and so is NULL.
  std::optional<idx_t> find(const std::vector<ParquetColumn>& stored, const DeltaColumn& column) const;
  /// Converts `values` to the type of `column`. The result shares their buffers where it can.
  Vector convert(Vector& values, idx_t rows, const ParquetColumn& stored, const DeltaColumn& column) const;
  duckdb::Value partition_value(const FileAction& file, const DeltaColumn& column) const;

 private:
  [[noreturn]] void refuse(const ParquetColumn& stored, const DeltaColumn& column, const std::string& value = {}) const;
  Vector convert_simple(Vector& values, idx_t rows, const ParquetColumn& stored, const DeltaColumn& column) const;
  Vector convert_struct(Vector& values, idx_t rows, const ParquetColumn& stored, const DeltaColumn& column) const;
  Vector convert_list(Vector& values, idx_t rows, const ParquetColumn& stored, const DeltaColumn& column) const;

  ClientContext& context_;
  bool matches_ids_;
  std::string address_;
};

}  // namespace lakelet::delta

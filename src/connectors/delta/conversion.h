// Gives what a Delta table stores, in a file or as a partition value, the type that its column has today.
#pragma once

#include "connectors/delta/parquet.h"
#include "connectors/delta/schema.h"

namespace lakelet::delta {

/// Each takes the address of the file, which is what its CorruptDataErrors blame.
class StoredValues {
 public:
  StoredValues(const DeltaSchema& schema, std::string address)
      : matches_ids_(schema.matches_ids), address_(std::move(address)) {}

  /// Which of a file's columns, or of a stored struct's members, holds `column`. None means that it is NULL.
  std::optional<idx_t> find(const duckdb::vector<StoredColumn>& stored, const DeltaColumn& column) const;
  /// Shares the buffers of `values` where it can.
  Vector convert(Vector& values, idx_t rows, const StoredColumn& stored, const DeltaColumn& column) const;
  duckdb::Value partition_value(const FileAction& file, const DeltaColumn& column) const;

 private:
  [[noreturn]] void refuse(const StoredColumn& stored, const DeltaColumn& column) const;
  Vector convert_simple(Vector& values, idx_t rows, const StoredColumn& stored, const DeltaColumn& column) const;
  Vector convert_struct(Vector& values, idx_t rows, const StoredColumn& stored, const DeltaColumn& column) const;
  Vector convert_list(Vector& values, idx_t rows, const StoredColumn& stored, const DeltaColumn& column) const;

  bool matches_ids_;
  std::string address_;
};

}  // namespace lakelet::delta

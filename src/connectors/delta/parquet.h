// Plain Parquet files in an object store, without the lake's checksums and encodings.
#pragma once

#include <duckdb/common/multi_file/multi_file_data.hpp>

#include "connectors/delta/folder.h"

namespace lakelet::delta {

using StoredColumn = duckdb::MultiFileColumnDefinition;

/// One pass over a file. A file that is missing or is not Parquet is a CorruptDataError.
class ParquetInput {
 public:
  ParquetInput(duckdb::ClientContext& context, const DeltaFolder& folder, const std::string& key);
  ParquetInput(const ParquetInput&) = delete;
  ParquetInput& operator=(const ParquetInput&) = delete;
  ~ParquetInput();

  const std::string& address() const { return address_; }
  const duckdb::vector<StoredColumn>& columns() const;
  std::uint64_t rows() const;

  /// Reads these columns, and after them each row's position as a BIGINT. It skips each row group for whose first and
  /// last position `wanted`, if given, is false.
  void start(const std::vector<idx_t>& columns, const std::function<bool(std::uint64_t, std::uint64_t)>& wanted = {});
  /// Never empty, and good until the next call; null at the end.
  DataChunk* next();

 private:
  struct Reading;

  duckdb::ClientContext& context_;
  std::string address_;
  std::shared_ptr<ObjectReader> object_;
  std::unique_ptr<Reading> reading_;
};

/// A whole file of one row group. It uses `rows` up.
Bytes encode_parquet(duckdb::ClientContext& context, const duckdb::vector<std::string>& names,
                     duckdb::ColumnDataCollection& rows);

}  // namespace lakelet::delta

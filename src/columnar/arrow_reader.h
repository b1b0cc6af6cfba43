// Reads a user's Arrow stream as DuckDB chunks.
#pragma once

#include <duckdb/function/table/arrow.hpp>

#include "columnar/row_source.h"
#include "lakelet/arrow.h"

namespace lakelet {

class ArrowReader final : public RowSource {
 public:
  ArrowReader(duckdb::ClientContext& context, ArrowStream stream);

  /// Numbered from 1. Two columns with one name are an InvalidInputError.
  const Fields& fields() const override { return fields_; }
  /// The same, but NOT NULL where the stream says so. Only a schema that a user wrote down means that as a rule.
  Fields declared_fields() const;

  /// InvalidInputError names a value that a table cannot hold.
  DataChunk* next() override;

 private:
  void check(int status);
  [[noreturn]] void refuse(idx_t column, idx_t row, const char* problem, const char* hint) const;

  duckdb::ClientContext& context_;
  ArrowStream stream_;
  duckdb::ArrowSchemaWrapper schema_;
  duckdb::ArrowTableSchema columns_;
  Fields fields_;
  std::unique_ptr<duckdb::ArrowScanLocalState> batch_;
  DataChunk chunk_;
  std::uint64_t rows_done_ = 0;
};

}  // namespace lakelet

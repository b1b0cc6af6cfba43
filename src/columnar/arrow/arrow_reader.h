// Reads a user's Arrow stream as DuckDB chunks.
#pragma once

#include <duckdb/common/arrow/arrow_wrapper.hpp>

#include "columnar/arrow/arrow_column.h"
#include "columnar/row_source.h"

namespace lakelet {

/// Where a stream's types come from. The Python package says so in the schema's metadata.
enum class TypeOrigin : std::uint8_t {
  stated,
  /// A pandas frame, whose types follow from the values at hand, as when a gap turns integers into floats.
  frame,
  /// Dicts or tuples. Their types follow from the values too, and their columns are the keys that these rows have.
  records,
};

class ArrowReader final : public RowSource {
 public:
  ArrowReader(ClientContext& context, ArrowStream stream);

  /// The columns, with ids from 1. The constructor throws InvalidInputError if two have one name.
  const Fields& fields() const override { return fields_; }
  /// The columns, with NOT NULL where the stream says so. That is a rule only in a schema that a user wrote down.
  Fields declared_fields() const;
  TypeOrigin type_origin() const { return origin_; }

  /// Throws InvalidInputError for a value that a table cannot hold.
  DataChunk* next() override;

 private:
  void add_column(ClientContext& context, const ArrowSchema& column);
  void check(int status);

  ArrowStream stream_;
  duckdb::ArrowSchemaWrapper schema_;
  TypeOrigin origin_ = TypeOrigin::stated;
  std::vector<ArrowColumnPtr> columns_;
  Fields fields_;
  /// The current batch, into which the long strings of `chunk_` point.
  std::optional<duckdb::ArrowArrayWrapper> batch_;
  std::int64_t batch_rows_done_ = 0;
  DataChunk chunk_;
  std::uint64_t rows_done_ = 0;
};

}  // namespace lakelet

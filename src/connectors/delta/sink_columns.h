// How a view's columns and rows become those of a Delta table, without loss.
#pragma once

#include "columnar/arrow/arrow_reader.h"
#include "columnar/column_matcher.h"
#include "lakelet/connector.h"
#include "lakelet/options.h"

namespace lakelet::delta {

struct SinkColumns {
  /// UnsupportedError names a column that Delta cannot hold, and what to cast it to.
  SinkColumns(duckdb::ClientContext& context, const std::vector<Column>& columns);

  /// The metadata's `schemaString`.
  std::string schema_text() const;
  bool has_timestamp_ntz() const;

  /// In the types that they are stored as.
  Fields fields;
};

/// One pass over a view's rows, in those types.
class SinkRows {
 public:
  SinkRows(duckdb::ClientContext& context, const SinkColumns& columns, const LazyRows& rows);

  /// Never empty, and good until the next call; null at the end. InvalidInputError names a value that Delta lacks.
  DataChunk* next();

 private:
  const Fields& fields_;
  ArrowReader reader_;
  ColumnMatcher matcher_;
};

}  // namespace lakelet::delta

// How a view's columns and rows become those of a Delta table, without loss.
#pragma once

#include "columnar/arrow/arrow_reader.h"
#include "columnar/column_matcher.h"
#include "lakelet/connector.h"
#include "lakelet/options.h"

namespace lakelet::delta {

struct SinkColumns {
  /// Throws UnsupportedError for a column that Delta cannot hold. The hint says what to cast it to.
  SinkColumns(ClientContext& context, const std::vector<Column>& columns);

  /// The metadata's `schemaString`.
  std::string schema_text() const;
  bool has_timestamp_ntz() const;

  /// The view's columns, in the types that they are stored as.
  Fields fields;
};

/// One pass over a view's rows, in the types of SinkColumns.
class SinkRows {
 public:
  SinkRows(ClientContext& context, const SinkColumns& columns, const LazyRows& rows);

  /// Gives the next rows, which are never empty and are valid until the next call, or null at the end. Throws
  /// InvalidInputError for a value that Delta cannot hold.
  DataChunk* next();

 private:
  const Fields& fields_;
  ArrowReader reader_;
  ColumnMatcher matcher_;
};

}  // namespace lakelet::delta

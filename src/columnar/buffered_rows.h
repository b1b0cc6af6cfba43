// Rows that are kept in DuckDB's buffers, which count against the memory limit and spill.
#pragma once

#include "columnar/field.h"

namespace lakelet {

/// It must not outlive the DuckDB instance.
struct BufferedRows {
  Fields fields;
  std::shared_ptr<duckdb::ColumnDataCollection> rows;
};

inline BufferedRows make_buffered_rows(duckdb::ClientContext& context, const Fields& fields) {
  return {fields, std::make_shared<duckdb::ColumnDataCollection>(context, types_of(fields))};
}

}  // namespace lakelet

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
  // The instance's buffers, since a connection's own go away with it.
  return {fields, std::make_shared<duckdb::ColumnDataCollection>(context.db->GetBufferManager(), types_of(fields))};
}

}  // namespace lakelet

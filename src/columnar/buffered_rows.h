// Rows that are kept in DuckDB's buffers, which count against the memory limit and spill.
#pragma once

#include "columnar/field.h"

namespace lakelet {

/// Buffered rows must not outlive their DuckDB instance.
struct BufferedRows {
  Fields fields;
  std::shared_ptr<ColumnDataCollection> rows;
};

inline BufferedRows make_buffered_rows(ClientContext& context, const Fields& fields) {
  // The buffers are the instance's, since a connection's own go away with it.
  return {fields, std::make_shared<ColumnDataCollection>(context.db->GetBufferManager(), types_of(fields))};
}

}  // namespace lakelet

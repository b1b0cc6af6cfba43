// Applies a view's change to a sink's table. Its rows are copied into temporary tables, and joined from there.
//
// Cost: a probe of the table's key, or of its index of rows, for each row of the change.
#pragma once

#include "connectors/postgres/sink_table.h"

namespace lakelet::postgres {

/// Returns false if the table lacks a row that the change deletes. The transaction must then be taken back.
[[nodiscard]] bool apply_sink_change(Server& server, ClientContext& context, const SinkTable& table,
                                     const Fields& columns, const SinkChange& change);

}  // namespace lakelet::postgres

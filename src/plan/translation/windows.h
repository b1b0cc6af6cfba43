// Window functions.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

/// Adds the results of DuckDB's bound window functions `calls` as the columns `names`, and keeps those `needed`.
Rows add_windows(Builder& builder, Rows input, const Terms& calls, const Terms& names, const Terms& needed);

/// Like `add_windows`, for one row_number() of which only the first `limit` rows of each partition are wanted.
Rows add_row_number(Builder& builder, Rows input, const Term& call, const Term& name, const Terms& needed,
                    std::uint64_t limit);

/// Adds the next or the previous `value` in its partition, as the column `name`.
Rows add_neighbour(Builder& builder, Rows input, const Terms& partition, const Term& value, bool next, const Term& name,
                   const Terms& needed);

/// Whether the result may depend on the order in which the rows come.
bool depends_on_row_order(const duckdb::BoundWindowExpression& call);

/// Makes a call without ORDER BY take its rows in `orders`. It keeps its frames, and its rows stay peers.
void follow_order(duckdb::BoundWindowExpression& call, duckdb::vector<duckdb::BoundOrderByNode> orders);

}  // namespace lakelet

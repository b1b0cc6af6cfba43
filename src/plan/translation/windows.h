// Window functions.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

/// Adds the results of DuckDB's bound window functions `calls` as the columns `names`, and keeps those `needed`.
Rows add_windows(Builder& builder, Rows input, const Terms& calls, const Terms& names, const Terms& needed);

/// How the call numbers its rows, if it is row_number(), rank() or dense_rank().
std::optional<Ranking> ranking_of(const duckdb::BoundWindowExpression& call);

/// Like `add_windows`, where the first call is such a ranking. It keeps only the rows that `top` takes by that
/// ranking's partition and order, and leaves out the ranking's columns unless `top` numbers them.
Rows keep_first_ranks(Builder& builder, Rows input, const Terms& calls, const Terms& names, const Terms& needed,
                      TopNode top);

/// Adds the next or the previous `value` in its partition, as the column `name`.
Rows add_neighbour(Builder& builder, Rows input, const Terms& partition, const Term& value, bool next, const Term& name,
                   const Terms& needed);

/// Whether the result may depend on the order in which the rows come.
bool depends_on_row_order(const duckdb::BoundWindowExpression& call);

/// Makes a call without ORDER BY take its rows in `orders`. It keeps its frames, and its rows stay peers.
void follow_order(duckdb::BoundWindowExpression& call, duckdb::vector<duckdb::BoundOrderByNode> orders);

}  // namespace lakelet

// Turns DuckDB's logical plan into an incremental one that reads and keeps only the columns it needs.
#pragma once

#include "plan/translation/bound_query.h"
#include "plan/translation/builder.h"

namespace lakelet {

struct Translation {
  Plan plan;
  /// A construct whose result follows the order in which rows happen to come, such as "LIMIT without ORDER BY".
  /// The plan gives one of its valid results, but not the one that DuckDB would. A list is such a construct only if
  /// its rows may have an order that the plan cannot keep.
  std::string unordered_construct;
};

/// Applies those of DuckDB's optimizers that keep the plan's operators plain.
void optimize(ClientContext& context, BoundQuery& query);

/// Optimises `query.plan` and translates it into a plan with the given column types. It notes in `query.inputs` which
/// fields the plan reads. Throws NoDeltaRule.
Translation plan_incrementally(ClientContext& context, BoundQuery& query, const Types& types);

/// The same text for two plans whose joins pair the same things, whichever side each is on.
std::string join_order(const Plan& plan);

}  // namespace lakelet

// Turns DuckDB's logical plan into an incremental one that reads and keeps only the columns it needs.
#pragma once

#include "plan/bound_query.h"
#include "plan/plan.h"

namespace lakelet {

/// Names what stands in the way of an incremental plan, such as "a LEFT JOIN".
struct NoDeltaRule : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Optimises `query.plan` and translates it into a plan with the given column types. It notes in `query.inputs` which
/// fields the plan reads. Throws NoDeltaRule.
Plan plan_incrementally(duckdb::ClientContext& context, BoundQuery& query, const Types& types);

/// The same text for two plans whose joins pair the same things, whichever side each is on.
std::string join_order(const Node& node);

}  // namespace lakelet

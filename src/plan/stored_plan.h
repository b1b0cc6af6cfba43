// A plan as bytes. Planning again could choose another join order, so a view's state is only ever used with the plan
// that is stored beside it.
#pragma once

#include "base/bytes.h"
#include "plan/plan.h"

namespace lakelet {

/// A text that changes whenever stored plans or state would mean something else. A view with another one is rebuilt.
std::string engine_version();

Bytes write_plan(Plan plan);
/// Binds the plan's functions in `context`, which must have the view's time zone and outlive the plan.
Plan read_plan(ClientContext& context, ByteView bytes);
/// Whether two stored plans do the same, so that the state of one serves the other. Their words do not count: the
/// names and places that their expressions had in the query, and what `explain` shows.
bool is_same_plan(ClientContext& context, ByteView one, ByteView other);

Subplan write_subplan(ClientContext& context, const LogicalOperator& plan, std::vector<std::size_t> leaves);
duckdb::unique_ptr<LogicalOperator> read_subplan(ClientContext& context, const Subplan& subplan);

}  // namespace lakelet

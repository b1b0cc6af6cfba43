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
Plan read_plan(duckdb::ClientContext& context, ByteView bytes);

Subplan write_subplan(duckdb::ClientContext& context, const duckdb::LogicalOperator& plan,
                      std::vector<std::size_t> leaves);
duckdb::unique_ptr<duckdb::LogicalOperator> read_subplan(duckdb::ClientContext& context, const Subplan& subplan);

}  // namespace lakelet

// A plan as bytes. Planning again could choose another join order, so a view's state is only ever used with the plan
// that is stored beside it.
#pragma once

#include "base/bytes.h"
#include "plan/plan.h"

namespace lakelet {

/// Changes whenever stored plans or state would mean something else. A view that has another is built again.
std::string engine_version();

Bytes write_plan(const Plan& plan);
/// Binds the plan's functions in `context`, which must have the view's time zone and outlive the plan.
Plan read_plan(duckdb::ClientContext& context, ByteView bytes);

}  // namespace lakelet

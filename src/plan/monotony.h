// Tells which plans answer new rows with nothing but new rows.
#pragma once

#include "plan/plan.h"

namespace lakelet {

/// Whether the plan retracts no row as long as its inputs retract none. False is always safe.
bool is_monotone(const Plan& plan);

}  // namespace lakelet

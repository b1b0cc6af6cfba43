// Describes a plan and its state to a user.
#pragma once

#include "index/run.h"
#include "lakelet/report.h"
#include "plan/plan.h"

namespace lakelet {

std::vector<ExplainedOperator> explain_plan(const Plan& plan, const std::vector<Index>& state);

}  // namespace lakelet

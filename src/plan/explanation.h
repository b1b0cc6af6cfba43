// Describes a plan and its state to a user.
#pragma once

#include "index/run.h"
#include "lakelet/report.h"
#include "plan/plan.h"

namespace lakelet {

/// Gives what there is to add to a node's strategy.
using Remarks = std::function<std::string(const Node&)>;

/// `remarks` may be empty.
std::vector<ExplainedOperator> explain_plan(const Plan& plan, const std::vector<Index>& state, const Remarks& remarks);

}  // namespace lakelet

// Describes a plan and its state to a user.
#pragma once

#include "index/run.h"
#include "lakelet/report.h"
#include "plan/plan.h"

namespace lakelet {

/// Returns any text to add to a node's strategy.
using Remarks = std::function<std::string(const Node&)>;

/// Fills in the operators of `explanation`, which must already have its inputs, and the fields about shards. `shards`
/// is 0 for a view that is not sharded. `remarks` may be empty.
void explain_plan(const Plan& plan, const std::vector<Index>& state, std::size_t shards, const Remarks& remarks,
                  Explanation& explanation);

/// Describes the node as `explain` shows it, such as "join (a = b)".
std::string describe_operator(const Node& node);

}  // namespace lakelet

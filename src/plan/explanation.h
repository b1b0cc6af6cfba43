// Describes a plan and its state to a user.
#pragma once

#include "index/run.h"
#include "lakelet/report.h"
#include "plan/plan.h"

namespace lakelet {

/// Gives what there is to add to a node's strategy.
using Remarks = std::function<std::string(const Node&)>;

/// Fills in the operators, and for a view with that many shards (else 0) what tells of those. `explanation` has the
/// inputs. `remarks` may be empty.
void explain_plan(const Plan& plan, const std::vector<Index>& state, std::size_t shards, const Remarks& remarks,
                  Explanation& explanation);

/// As `explain` shows it, such as "join (a = b)".
std::string describe_operator(const Node& node);

}  // namespace lakelet

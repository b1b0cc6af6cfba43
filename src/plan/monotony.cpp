#include "plan/monotony.h"

namespace lakelet {
namespace {

bool only_adds(const Node& node) {
  const auto own_rule = Overloaded{
      [](const JoinNode& join) { return !join.keeps_left && !join.keeps_right; },
      []<class Operation>(const Operation&) {
        return std::is_same_v<Operation, ScanNode> || std::is_same_v<Operation, FixedScanNode> ||
               std::is_same_v<Operation, ConstantNode> || std::is_same_v<Operation, SharedNode> ||
               std::is_same_v<Operation, FilterNode> || std::is_same_v<Operation, ProjectNode> ||
               std::is_same_v<Operation, UnionNode>;
      },
  };
  return std::visit(own_rule, node.operation) && std::ranges::all_of(node.inputs, only_adds);
}

}  // namespace

bool is_monotone(const Plan& plan) { return only_adds(plan.root) && std::ranges::all_of(plan.shared, only_adds); }

}  // namespace lakelet

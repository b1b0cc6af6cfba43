#include "plan/recursion.h"

#include "columnar/row_encoder.h"
#include "plan/sets.h"

namespace lakelet {
namespace {

bool is_recursive(Builder& builder, const Node& node) {
  if (const auto* shared = std::get_if<SharedNode>(&node.operation))
    return is_recursive(builder, builder.shared(shared->shared));
  // A finished recursion's step has feeds of its own.
  const Node* own_step = std::holds_alternative<RecursionNode>(node.operation) ? &node.inputs[1] : nullptr;
  return std::holds_alternative<FeedNode>(node.operation) || std::ranges::any_of(node.inputs, [&](const Node& input) {
           return &input != own_step && is_recursive(builder, input);
         });
}

/// Moves the largest parts of the step that are not recursive to `inputs`. False if the rest is not monotone.
bool hoist(Builder& builder, Node& node, std::vector<Rows>& inputs) {
  if (!is_recursive(builder, node)) {
    Node feed{FeedNode{inputs.size() + 1}, node.types};
    inputs.push_back({std::exchange(node, std::move(feed)), {}});
    return true;
  }
  const auto has_one_recursive_side = [&] {
    return !is_recursive(builder, node.inputs[0]) || !is_recursive(builder, node.inputs[1]);
  };
  const bool monotone = std::visit(
      Overloaded{
          [&](const JoinNode& join) { return !join.keeps_left && !join.keeps_right && has_one_recursive_side(); },
          [&](const RangeJoinNode& join) { return join.kind != RangeKind::disjoint && has_one_recursive_side(); },
          [&](const ThresholdNode&) { return has_one_recursive_side(); },
          []<class Other>(const Other&) {
            return std::is_same_v<Other, FeedNode> || std::is_same_v<Other, FilterNode> ||
                   std::is_same_v<Other, ProjectNode> || std::is_same_v<Other, RowwiseNode> ||
                   std::is_same_v<Other, UnionNode>;
          }},
      node.operation);
  // A branch that is not recursive would give its rows again in every round.
  const bool repeats =
      std::holds_alternative<UnionNode>(node.operation) &&
      !std::ranges::all_of(node.inputs, [&](const Node& input) { return is_recursive(builder, input); });
  return monotone && !repeats &&
         std::ranges::all_of(node.inputs, [&](Node& input) { return hoist(builder, input, inputs); });
}

}  // namespace

std::optional<Rows> recurse(Builder& builder, Rows base, Rows step, bool distinct, const std::string& name) {
  std::vector<Rows> inputs;
  if (!is_recursive(builder, step.node) || !hoist(builder, step.node, inputs)) return std::nullopt;
  const Terms columns = base.columns;
  inputs.insert(inputs.begin(), std::move(step));
  inputs.insert(inputs.begin(), std::move(base));
  Rows rows = builder.make(RecursionNode{distinct}, std::move(inputs), columns, name);
  // The operator tells rows apart bit for bit, and UNION does not.
  if (distinct && !std::ranges::all_of(columns, has_one_equality, &Term::type)) {
    rows = builder.group(std::move(rows), columns);
    rows.columns = columns;
  }
  return rows;
}

}  // namespace lakelet

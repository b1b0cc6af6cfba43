#include "plan/translation/recursion.h"

#include <cmath>
#include <duckdb/planner/expression_iterator.hpp>

#include "columnar/row_encoder.h"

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

/// For an expression that takes or gives a value with several spellings: whether it gives equal results for equal
/// arguments, and -0.0 only if one of those is that.
bool ignores_representation(const Expression& expression) {
  using enum duckdb::ExpressionClass;
  const bool is_floating = expression.return_type.IsFloating();
  switch (expression.GetExpressionClass()) {
    case BOUND_REF:
    case BOUND_COMPARISON:
    case BOUND_BETWEEN:
    case BOUND_CASE:
    case BOUND_OPERATOR:
      return true;
    case BOUND_CONSTANT: {
      const duckdb::Value& value = expression.Cast<duckdb::BoundConstantExpression>().value;
      return value.IsNull() ||
             (is_floating && (value.GetValue<double>() != 0 || !std::signbit(value.GetValue<double>())));
    }
    case BOUND_CAST: {
      const LogicalType& from = expression.Cast<duckdb::BoundCastExpression>().child->return_type;
      return is_floating && from.IsNumeric() && from.id() != LogicalTypeId::DOUBLE;
    }
    case BOUND_FUNCTION: {
      const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
      const std::string& name = call.function.name;
      return is_floating && (name == "+" || (name == "-" && call.children.size() == 2) || name == "abs" ||
                             name == "least" || name == "greatest");
    }
    default:
      return false;
  }
}

bool uses_representation(const Expression& expression) {
  bool meets_spellings = !has_one_equality(expression.return_type);
  bool child_uses = false;
  duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) {
    meets_spellings = meets_spellings || !has_one_equality(child.return_type);
    child_uses = child_uses || uses_representation(child);
  });
  return child_uses || (meets_spellings && !ignores_representation(expression));
}

bool uses_representation(Builder& builder, const Node& node) {
  if (!is_recursive(builder, node)) return false;
  const bool own = std::visit(
      Overloaded{[](const FilterNode& filter) { return uses_representation(*filter.predicate); },
                 [](const ProjectNode& project) {
                   return std::ranges::any_of(project.expressions,
                                              [](const ExpressionPtr& value) { return uses_representation(*value); });
                 },
                 [&](const RowwiseNode& rowwise) {
                   // UNNEST passes columns on and copies items. A table function may do anything with its arguments.
                   return rowwise.passed == 0 && !std::ranges::all_of(node.inputs[0].types, has_one_equality);
                 },
                 [](const auto&) { return false; }},
      node.operation);
  return own ||
         std::ranges::any_of(node.inputs, [&](const Node& input) { return uses_representation(builder, input); });
}

}  // namespace

bool depends_on_representation(Builder& builder, const Node& step) {
  return !std::ranges::all_of(step.types, has_one_equality) && uses_representation(builder, step);
}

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

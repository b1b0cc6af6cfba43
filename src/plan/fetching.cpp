#include "plan/fetching.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <numeric>

namespace lakelet {
namespace {

/// The column whose encoded values are those of the expression, if any. An integer is encoded alike in every width.
std::optional<std::size_t> column_behind(const Expression& expression) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF)
    return expression.Cast<duckdb::BoundReferenceExpression>().index;
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) return std::nullopt;
  const Expression& value = *expression.Cast<duckdb::BoundCastExpression>().child;
  using enum LogicalTypeId;
  constexpr std::array integers{TINYINT, SMALLINT, INTEGER, BIGINT};
  const auto* from = std::ranges::find(integers, value.return_type.id());
  const auto* to = std::ranges::find(integers, expression.return_type.id());
  return from <= to && to != integers.end() ? column_behind(value) : std::nullopt;
}

/// Follows those columns of the node down to a scan. Returns false if they do not all come from one.
bool trace_key(const Node& node, std::vector<std::size_t> columns, FetchableSide& found) {
  if (const auto* scan = std::get_if<ScanNode>(&node.operation)) {
    found.scan = scan;
    for (const std::size_t column : columns) found.key.push_back(scan->fields[column]);
    return true;
  }
  if (const auto* project = std::get_if<ProjectNode>(&node.operation)) {
    for (std::size_t& column : columns) {
      const std::optional<std::size_t> source = column_behind(*project->expressions[column]);
      if (!source) return false;
      column = *source;
    }
  } else if (const auto* join = std::get_if<JoinNode>(&node.operation); join != nullptr && !join->single) {
    const std::size_t left_width = node.inputs[0].types.size();
    if (std::ranges::min(columns) >= left_width) {
      for (std::size_t& column : columns) column -= left_width;
      return trace_key(node.inputs[1], std::move(columns), found);
    }
    if (std::ranges::max(columns) >= left_width) return false;
  } else if (!std::holds_alternative<FilterNode>(node.operation)) {
    return false;
  }
  return trace_key(node.inputs[0], std::move(columns), found);
}

void add_fetchable_sides(const Node& node, std::vector<FetchableSide>& sides) {
  // The step of a recursion runs many times in one refresh, on rows that no table has.
  if (std::holds_alternative<RecursionNode>(node.operation)) return;
  for (const Node& input : node.inputs) add_fetchable_sides(input, sides);
  const auto* join = std::get_if<JoinNode>(&node.operation);
  if (join == nullptr || join->single || join->key.empty()) return;
  if (std::ranges::count(join->key, KeyMatch::equal) != std::ssize(join->key)) return;
  std::vector<std::size_t> key(join->key.size());
  std::iota(key.begin(), key.end(), 0);
  for (std::size_t side = 0; side < 2; ++side) {
    FetchableSide found{&node, side, join->state + side};
    if (!join->keeps(1 - side) && trace_key(node.inputs[side], key, found)) sides.push_back(std::move(found));
  }
}

}  // namespace

std::vector<FetchableSide> fetchable_sides(const Plan& plan) {
  std::vector<FetchableSide> sides;
  for (const Node& shared : plan.shared) add_fetchable_sides(shared, sides);
  add_fetchable_sides(plan.root, sides);
  return sides;
}

}  // namespace lakelet

#include "plan/translation/stable_order.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>

#include "columnar/row_encoder.h"
#include "plan/translation/aggregates.h"
#include "plan/translation/windows.h"

namespace lakelet {
namespace {

/// DuckDB adds first() to collated keys, and to scalar subqueries on a column without a name. Any row will do there.
bool is_duckdbs_own(const duckdb::BoundAggregateExpression& call) {
  return call.GetAlias() == "__collated_group" ||
         (call.function.name == "first" && Term(*call.children[0]).is_column() && !call.children[0]->HasAlias());
}

/// Without ORDER BY, a row's peers are its whole partition.
bool sees_whole_partition(const duckdb::BoundWindowExpression& call) {
  using enum duckdb::WindowBoundary;
  const auto is_peers = [](duckdb::WindowBoundary edge) {
    return edge == CURRENT_ROW_RANGE || edge == CURRENT_ROW_GROUPS;
  };
  return call.orders.empty() && (call.start == UNBOUNDED_PRECEDING || is_peers(call.start)) &&
         (call.end == UNBOUNDED_FOLLOWING || is_peers(call.end));
}

/// Sorts as the value does, and also tells apart the values that SQL calls equal, such as 0.0 and -0.0. Such a value
/// cannot be its own key in any case: DuckDB reads an argument back from the sorted key, which has lost the difference.
Term exact_key(ClientContext& context, const Term& value) {
  if (has_one_equality(value.type())) return sort_key(context, value, true);
  Orders orders;
  append_orders(orders, {value, cast_to(context, value, LogicalType::VARCHAR)});
  return sort_key(context, orders);
}

}  // namespace

void append_orders(Orders& orders, const Orders& more) {
  for (const duckdb::BoundOrderByNode& order : more) orders.push_back(order.Copy());
}

void append_orders(Orders& orders, const Terms& ascending) {
  for (const Term& term : ascending) {
    orders.emplace_back(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST, term.copy());
  }
}

bool collects_rows(const std::string& function) {
  return is_one_of(function, {"list", "array_agg", "string_agg", "group_concat", "listagg"});
}

std::optional<UnorderedCall> UnorderedCall::of(const LogicalOperator& source, Expression& call) {
  if (source.type == duckdb::LogicalOperatorType::LOGICAL_WINDOW) {
    const auto& window = call.Cast<duckdb::BoundWindowExpression>();
    if (!window.arg_orders.empty() || !sees_whole_partition(window)) return std::nullopt;
    // Over a window, DuckDB takes first() and last() for first_value() and last_value().
    static const std::string pick = "first";
    const ExpressionType kind = window.GetExpressionType();
    const bool picks = kind == ExpressionType::WINDOW_FIRST_VALUE || kind == ExpressionType::WINDOW_LAST_VALUE;
    if (!picks && !(window.aggregate && follows_row_order(window.aggregate->name))) return std::nullopt;
    return UnorderedCall(call, picks ? pick : window.aggregate->name, *window.children[0], window.distinct);
  }
  const auto& grouping = source.Cast<duckdb::LogicalAggregate>();
  const auto& aggregate = call.Cast<duckdb::BoundAggregateExpression>();
  const Terms arguments = columns_in(terms_of(aggregate.children));
  const bool is_constant =
      grouping.grouping_sets.size() <= 1 && intersection(arguments, terms_of(grouping.groups)) == arguments;
  if (!depends_on_row_order(aggregate) || is_duckdbs_own(aggregate) || is_constant) return std::nullopt;
  return UnorderedCall(call, aggregate.function.name, *aggregate.children[0], aggregate.IsDistinct());
}

void UnorderedCall::set_order(Orders orders) const {
  if (orders.empty()) return;
  if (call_->GetExpressionClass() == duckdb::ExpressionClass::BOUND_WINDOW) {
    auto& window = call_->Cast<duckdb::BoundWindowExpression>();
    if (!window.aggregate) return follow_order(window, std::move(orders));
    window.arg_orders = std::move(orders);
    return;
  }
  auto& order = call_->Cast<duckdb::BoundAggregateExpression>().order_bys = make_uniq<duckdb::BoundOrderModifier>();
  order->orders = std::move(orders);
}

bool UnorderedCall::order_by_value() const {
  if (duckdb::TypeVisitor::Contains(value_->return_type, [](const LogicalType& part) { return part.IsFloating(); }))
    return false;
  Orders orders;
  if (!value_->IsFoldable()) append_orders(orders, {value()});
  set_order(std::move(orders));
  return true;
}

std::optional<Orders> stable_order(ClientContext& context, const LogicalOperator& source, const Terms& calls) {
  bool collects = false;
  Terms keys;
  for (const Term& term : calls) {
    const ExpressionPtr copy = term.copy();
    const std::optional<UnorderedCall> call = UnorderedCall::of(source, *copy);
    if (!call) continue;
    collects = collects || collects_rows(call->function());
    if (!call->is_distinct() && !call->value()->IsFoldable()) add_term(call->value(), keys);
  }
  if (!collects) return std::nullopt;
  Orders orders;
  for (const Term& key : keys) append_orders(orders, {exact_key(context, key)});
  return orders;
}

}  // namespace lakelet

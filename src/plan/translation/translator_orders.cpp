// The order in which an operator's rows come, for what follows it without an ORDER BY of its own: list(), LIMIT or
// row_number(). A change is a bag, so that order must be made of columns. An operator whose order is in none of its
// columns, such as UNNEST, gets further ones, its *positions*, which it computes only if they are asked for.
#include "plan/translation/translator.h"
#include "query/catalog/lake_table.h"

namespace lakelet {
namespace {

using duckdb::JoinType;
using Kind = duckdb::LogicalOperatorType;

bool keeps_order(const LogicalOperator& source) {
  return source.type == Kind::LOGICAL_PROJECTION || source.type == Kind::LOGICAL_FILTER ||
         source.type == Kind::LOGICAL_LIMIT;
}

/// Whether the operator's rows come in no order that a query could rely on, whatever the order of its input.
bool has_no_order(const LogicalOperator& source) {
  using enum duckdb::LogicalOperatorType;
  constexpr std::array kinds{LOGICAL_GET,    LOGICAL_DISTINCT, LOGICAL_UNION,       LOGICAL_INTERSECT,
                             LOGICAL_EXCEPT, LOGICAL_PIVOT,    LOGICAL_EMPTY_RESULT};
  return std::ranges::count(kinds, source.type) != 0;
}

}  // namespace

bool has_order_by(const LogicalOperator& source) {
  return keeps_order(source) ? has_order_by(*source.children[0]) : source.type == Kind::LOGICAL_ORDER_BY;
}

bool is_ordinality(const LogicalOperator& window) {
  const LogicalOperator& rows = *window.children[0];
  return rows.type == Kind::LOGICAL_GET && LakeTable::of(rows.Cast<duckdb::LogicalGet>()) == nullptr &&
         window.expressions[0]->GetAlias() == "ordinality";
}

const duckdb::BoundWindowExpression* last_sorting_call(const LogicalOperator& window) {
  const duckdb::BoundWindowExpression* last = nullptr;
  for (const ExpressionPtr& expression : window.expressions) {
    const auto& call = expression->Cast<duckdb::BoundWindowExpression>();
    if (!call.orders.empty()) last = &call;
  }
  return last;
}

bool has_leading_side(const LogicalOperator& join) {
  return join.type == Kind::LOGICAL_DELIM_JOIN ||
         (join.type != Kind::LOGICAL_CROSS_PRODUCT && join.Cast<duckdb::LogicalJoin>().join_type == JoinType::LEFT);
}

Orders Translator::inherited_order(LogicalOperator& source, const std::string& construct) {
  if (!construct.empty() && !has_order_by(source)) unordered_construct_ = construct;
  return order_of(source).orders;
}

Orders Translator::settled_order(LogicalOperator& source, const Orders& stable, const std::string& construct) {
  RowOrder order = order_of(source);
  if (order.is_unclear) unordered_construct_ = construct;
  // Rows that tie in an ORDER BY, such as the items of one list, stay in the order in which they reached it.
  for (LogicalOperator* rows = &source; has_order_by(*rows); rows = rows->children[0].get()) {
    if (rows->type == Kind::LOGICAL_ORDER_BY) append_orders(order.orders, order_of(*rows->children[0]).orders);
  }
  append_orders(order.orders, stable);
  return std::move(order.orders);
}

std::optional<Orders> Translator::stable_order_of(LogicalOperator& source, idx_t table_index, const Terms& needed) {
  // The order of `needed` can vary with the order of the joins above.
  Terms calls;
  for (idx_t i = 0; i < source.expressions.size(); ++i) {
    const Expression& call = *source.expressions[i];
    if (contains(needed, Term(call.return_type, {table_index, i}))) calls.emplace_back(call);
  }
  return stable_order(builder_.context(), source, calls);
}

Translator::RowOrder Translator::order_of(LogicalOperator& source) {
  if (keeps_order(source)) return order_of(*source.children[0]);
  RowOrder order;
  const auto add_positions = [&](std::size_t count, const LogicalType& type) {
    Terms& positions = positions_[&source];
    while (positions.size() < count)
      positions.emplace_back(type, duckdb::ColumnBinding(builder_.fresh_table_index(), 0), "position");
    append_orders(order.orders, positions);
  };
  if (source.type == Kind::LOGICAL_ORDER_BY) {
    append_orders(order.orders, source.Cast<duckdb::LogicalOrder>().orders);
  } else if (source.type == Kind::LOGICAL_DUMMY_SCAN || source.type == Kind::LOGICAL_DELIM_GET) {
    // Whatever follows the order within a correlated subquery does so for each outer row by itself.
    order.has_ties = false;
  } else if (source.type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY && !is_constant(source)) {
    order.has_ties = !source.Cast<duckdb::LogicalAggregate>().groups.empty();
  } else if (is_constant(source)) {
    add_positions(1, LogicalType::BIGINT);
    order.has_ties = false;
  } else if (source.type == Kind::LOGICAL_UNNEST || (source.type == Kind::LOGICAL_GET && !source.children.empty())) {
    order = order_of(*source.children[0]);
    add_positions(order.has_ties ? 3 : 1, LogicalType::BIGINT);
    order.has_ties = false;
  } else if (source.type == Kind::LOGICAL_EXPRESSION_GET) {
    order = order_of(*source.children[0]);
    add_positions(1, LogicalType::BIGINT);
  } else if (source.type == Kind::LOGICAL_UNION && source.Cast<duckdb::LogicalSetOperation>().setop_all) {
    add_positions(1, LogicalType::BLOB);
    order.is_unclear =
        std::ranges::any_of(source.children, [&](const auto& part) { return order_of(*part).is_unclear; });
  } else if (source.type == Kind::LOGICAL_CTE_REF) {
    const auto cte = ctes_.find(source.Cast<duckdb::LogicalCTERef>().cte_index);
    const RowOrder defined = cte != ctes_.end() ? order_of(*cte->second.definition) : RowOrder{.is_unclear = true};
    if (!defined.orders.empty()) add_positions(1, LogicalType::BLOB);
    order.is_unclear = defined.is_unclear;
  } else if (source.type == Kind::LOGICAL_MATERIALIZED_CTE) {
    ctes_[source.Cast<duckdb::LogicalCTE>().table_index].definition = source.children[0].get();
    return order_of(*source.children[1]);
  } else if (source.type == Kind::LOGICAL_WINDOW) {
    return order_of_window(source);
  } else if (is_join(source)) {
    return order_of_join(source);
  } else {
    order.is_unclear = !has_no_order(source);
  }
  return order;
}

Translator::RowOrder Translator::order_of_window(LogicalOperator& source) {
  const duckdb::BoundWindowExpression* last = last_sorting_call(source);
  RowOrder order;
  if (is_ordinality(source)) {
    append_orders(order.orders, {columns_of(source).back()});
    order.has_ties = false;
  } else if (last == nullptr) {
    return order_of(*source.children[0]);
  } else {
    append_orders(order.orders, terms_of(last->partitions));
    append_orders(order.orders, last->orders);
    // DuckDB decides which of several orders it sorts by last.
    order.is_unclear = std::ranges::any_of(source.expressions, [&](const ExpressionPtr& expression) {
      const auto& call = expression->Cast<duckdb::BoundWindowExpression>();
      return !call.orders.empty() && !call.KeysAreCompatible(*last);
    });
  }
  return order;
}

Translator::RowOrder Translator::order_of_join(LogicalOperator& source) {
  const JoinType type =
      source.type == Kind::LOGICAL_CROSS_PRODUCT ? JoinType::INNER : source.Cast<duckdb::LogicalJoin>().join_type;
  if (type == JoinType::RIGHT_SEMI || type == JoinType::RIGHT_ANTI) return order_of(*source.children[1]);
  RowOrder order = order_of(*source.children[0]);
  if (type == JoinType::SEMI || type == JoinType::ANTI || type == JoinType::MARK || type == JoinType::SINGLE) {
    return order;
  }
  const RowOrder right = order_of(*source.children[1]);
  order.is_unclear = order.is_unclear || right.is_unclear ||
                     (!order.orders.empty() && !right.orders.empty() && !has_leading_side(source));
  append_orders(order.orders, right.orders);
  order.has_ties = order.has_ties || right.has_ties;
  return order;
}

Term Translator::order_key(LogicalOperator& source, std::int64_t part) {
  Orders orders;
  append_orders(orders, {bigint(part)});
  append_orders(orders, order_of(source).orders);
  // DuckDB gives a shorter key than this as a number, and a lone value is its own key.
  if (orders.size() == 1) append_orders(orders, {bigint(0)});
  return sort_key(builder_.context(), orders);
}

Terms Translator::positions_in(const LogicalOperator& source, const Terms& needed) const {
  const auto found = positions_.find(&source);
  return found == positions_.end() || intersection(needed, found->second).empty() ? Terms() : found->second;
}

bool Translator::comes_from(const Term& column, LogicalOperator& source) const {
  return contains(columns_of(source), column) || !positions_in(source, {column}).empty() ||
         std::ranges::any_of(source.children, [&](const auto& child) { return comes_from(column, *child); });
}

}  // namespace lakelet

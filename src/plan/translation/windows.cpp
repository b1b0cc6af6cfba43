#include "plan/translation/windows.h"

#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_window.hpp>

#include "plan/translation/aggregates.h"
#include "plan/translation/frames.h"
#include "plan/translation/subplans.h"

namespace lakelet {
namespace {

using BoundWindow = duckdb::BoundWindowExpression;
using duckdb::WindowBoundary;

/// Calls that one operator computes together.
struct WindowGroup {
  Terms partition;
  /// Set if the calls need only each row's neighbours.
  std::optional<Neighbourhood> near;
  Terms calls{};
  Terms names{};

  bool is_like(const WindowGroup& other) const {
    if (partition != other.partition || near.has_value() != other.near.has_value()) return false;
    return !near || (near->order == other.near->order && near->by_peers == other.near->by_peers);
  }
};

Rows recompute_partitions(Builder& builder, Rows input, const WindowGroup& group, const Terms& needed) {
  KeyedColumns keyed(group.partition, needed);
  if (keyed.terms().empty()) keyed.add(boolean(true));
  auto window = make_uniq<duckdb::LogicalWindow>(builder.fresh_table_index());
  for (const Term& call : group.calls) window->expressions.push_back(with_arguments_in(call, keyed));
  RegroupNode node{group.partition.size(), finish_subplan(builder, std::move(window), types_of(keyed.terms())),
                   keyed.terms().size()};
  input = builder.project_keyed(std::move(input), keyed);
  const Terms columns = input.columns + group.names;
  return builder.make(std::move(node), std::move(input), columns, describe(group.calls));
}

Rows recompute_neighbours(Builder& builder, Rows input, const WindowGroup& group, const Terms& needed) {
  const Neighbourhood& near = *group.near;
  KeyedColumns keyed(group.partition + Terms{near.order}, needed);
  auto window = make_uniq<duckdb::LogicalWindow>(builder.fresh_table_index());
  for (const Term& call : group.calls) {
    ExpressionPtr local = call.copy();
    local->Cast<BoundWindow>().partitions.clear();
    // A frame of peers needs their values. One of rows goes by their positions, which settle ties.
    if (!near.by_peers) local->Cast<BoundWindow>().orders.clear();
    window->expressions.push_back(with_arguments_in(std::move(local), keyed));
  }
  Types types = types_of(keyed.terms());
  const std::size_t width = types.size();
  duckdb::vector<ExpressionPtr> results;
  for (const LogicalType& type : types) results.push_back(column_at(results.size(), type));
  types.insert(types.end(), {LogicalType::BIGINT, LogicalType::BIGINT, LogicalType::BOOLEAN});
  for (const ExpressionPtr& expression : window->expressions) {
    auto& call = expression->Cast<BoundWindow>();
    call.partitions.push_back(column_at(width, LogicalType::BIGINT));
    if (!near.by_peers) {
      call.orders.emplace_back(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST,
                               column_at(width + 1, LogicalType::BIGINT));
    }
    results.push_back(column_at(results.size() + 3, call.return_type));
  }
  OperatorPtr root =
      stack(make_uniq<duckdb::LogicalFilter>(column_at(width + 2, LogicalType::BOOLEAN)), std::move(window));
  root = stack(make_uniq<duckdb::LogicalProjection>(builder.fresh_table_index(), std::move(results)), std::move(root));

  NeighboursNode node{group.partition.size(), near.by_peers, near.back, near.ahead,
                      finish_subplan(builder, std::move(root), types)};
  input = builder.project_keyed(std::move(input), keyed);
  const Terms columns = input.columns + group.names;
  return builder.make(std::move(node), std::move(input), columns, describe(group.calls));
}

}  // namespace

bool depends_on_row_order(const BoundWindow& call) {
  if (!call.orders.empty() || !call.arg_orders.empty()) return false;
  const auto counts_rows = [](WindowBoundary edge) {
    return edge >= WindowBoundary::CURRENT_ROW_ROWS && edge <= WindowBoundary::EXPR_FOLLOWING_ROWS;
  };
  return !call.aggregate || counts_rows(call.start) || counts_rows(call.end) || follows_row_order(call.aggregate->name);
}

void follow_order(BoundWindow& call, duckdb::vector<duckdb::BoundOrderByNode> orders) {
  using enum WindowBoundary;
  const auto is_among = [](auto value, std::initializer_list<decltype(value)> values) {
    return std::ranges::find(values, value) != values.end();
  };
  const bool counts_peers =
      is_among(call.GetExpressionType(), {ExpressionType::WINDOW_RANK, ExpressionType::WINDOW_RANK_DENSE,
                                          ExpressionType::WINDOW_PERCENT_RANK, ExpressionType::WINDOW_CUME_DIST}) ||
      call.exclude_clause > duckdb::WindowExcludeMode::CURRENT_ROW ||
      is_among(call.start, {EXPR_PRECEDING_GROUPS, EXPR_FOLLOWING_GROUPS}) ||
      is_among(call.end, {EXPR_PRECEDING_GROUPS, EXPR_FOLLOWING_GROUPS});
  if (orders.empty() || counts_peers) return;
  call.orders = std::move(orders);
  // Without ORDER BY, a row's peers are its whole partition.
  if (is_among(call.start, {CURRENT_ROW_RANGE, CURRENT_ROW_GROUPS})) call.start = UNBOUNDED_PRECEDING;
  if (is_among(call.end, {CURRENT_ROW_RANGE, CURRENT_ROW_GROUPS})) call.end = UNBOUNDED_FOLLOWING;
}

Rows add_windows(Builder& builder, Rows input, const Terms& calls, const Terms& names, const Terms& needed) {
  std::vector<WindowGroup> groups;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const auto& call = calls[i]->Cast<BoundWindow>();
    const std::optional<Neighbourhood> near = neighbourhood_of(builder.context(), call);
    const WindowGroup own{near ? near->partition : terms_of(call.partitions), near};
    auto group = std::ranges::find_if(groups, [&](const WindowGroup& other) { return own.is_like(other); });
    if (group == groups.end()) group = groups.insert(group, own);
    if (near) {
      group->near->back = std::max(group->near->back, near->back);
      group->near->ahead = std::max(group->near->ahead, near->ahead);
    }
    group->calls.push_back(calls[i]);
    group->names.push_back(names[i]);
  }
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    Terms later = needed + names;
    for (auto next = group + 1; next != groups.end(); ++next) later = later + next->calls;
    later = intersection(columns_in(later), input.columns);
    input = group->near ? recompute_neighbours(builder, std::move(input), *group, later)
                        : recompute_partitions(builder, std::move(input), *group, later);
  }
  return input;
}

Rows add_row_number(Builder& builder, Rows input, const Term& call, const Term& name, const Terms& needed,
                    std::uint64_t limit) {
  const auto& window = call->Cast<BoundWindow>();
  const Terms kept = intersection(needed, input.columns);
  Rows first = builder.top(std::move(input), terms_of(window.partitions), sort_key(builder.context(), window.orders),
                           kept, {.limit = limit, .numbered = true});
  first.columns.back() = name;
  return first;
}

Rows add_neighbour(Builder& builder, Rows input, const Terms& partition, const Term& value, bool next, const Term& name,
                   const Terms& needed) {
  auto call = make_uniq<BoundWindow>(next ? ExpressionType::WINDOW_LEAD : ExpressionType::WINDOW_LAG, value.type(),
                                     nullptr, nullptr);
  call->start = WindowBoundary::UNBOUNDED_PRECEDING;
  call->end = WindowBoundary::CURRENT_ROW_RANGE;
  call->children.push_back(value.copy());
  for (const Term& term : partition) call->partitions.push_back(term.copy());
  call->orders.emplace_back(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST, value.copy());
  return add_windows(builder, std::move(input), {std::move(call)}, {name}, needed);
}

}  // namespace lakelet

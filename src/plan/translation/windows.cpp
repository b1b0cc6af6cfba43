#include "plan/translation/windows.h"

#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_window.hpp>

#include "plan/translation/aggregates.h"
#include "plan/translation/measured_windows.h"
#include "plan/translation/pairing.h"
#include "plan/translation/stable_order.h"
#include "plan/translation/subplans.h"

namespace lakelet {
namespace {

using BoundWindow = duckdb::BoundWindowExpression;
using duckdb::WindowBoundary;

/// How calls are computed, in the order in which the operators are stacked. A total that moves rewrites all its rows,
/// which the other operators should not have to take in.
enum class WindowMethod : std::uint8_t { measured, neighbours, recomputed, joined_back };

/// Calls that one operator computes together.
struct WindowGroup {
  WindowMethod method;
  Terms partition;
  /// What the rows are sorted by, if the method is `measured`.
  std::optional<Term> order{};
  /// Set if the method is `neighbours`.
  std::optional<Neighbourhood> near{};
  /// What each call is computed as: the first if the method is `measured`, and the second if it is `joined_back`.
  std::vector<MeasuredCall> measures{};
  Terms aggregates{};
  Terms calls{};
  Terms names{};

  bool is_like(const WindowGroup& other) const {
    if (method != other.method || partition != other.partition || order != other.order) return false;
    return !near || (near->order == other.near->order && near->by_peers == other.near->by_peers);
  }

  void add(const WindowGroup& like) {
    if (near) {
      near->back = std::max(near->back, like.near->back);
      near->ahead = std::max(near->ahead, like.near->ahead);
    }
    measures.insert(measures.end(), like.measures.begin(), like.measures.end());
    aggregates = aggregates + like.aggregates;
    calls = calls + like.calls;
    names = names + like.names;
  }
};

/// Gives the aggregate of a call whose frame is its whole partition.
std::optional<Term> partition_aggregate(ClientContext& context, const BoundWindow& window) {
  if (!window.aggregate || !window.aggregate->CanAggregate() ||
      window.exclude_clause != duckdb::WindowExcludeMode::NO_OTHER)
    return std::nullopt;
  const std::optional<FrameTerms> frame = frame_terms(context, window);
  if (!frame || !frame->is_whole_partition()) return std::nullopt;
  ExpressionPtr expression = as_aggregate(window).copy();
  auto& call = expression->Cast<duckdb::BoundAggregateExpression>();
  // Calls that show one row's value must agree on the row if several tie, which separate branches would not.
  if (const auto pick = as_pick(context, call);
      pick && (call.children.size() > 1 || follows_row_order(call.function.name)))
    return std::nullopt;
  if (call.function.order_dependent == duckdb::AggregateOrderDependent::ORDER_DEPENDENT && !linear_function(call) &&
      !(window.orders.empty() && window.arg_orders.empty())) {
    if (call.IsDistinct() && !window.orders.empty()) return std::nullopt;
    call.order_bys = make_uniq<duckdb::BoundOrderModifier>();
    append_orders(call.order_bys->orders, window.arg_orders);
    append_orders(call.order_bys->orders, window.orders);
  }
  return Term(std::move(expression));
}

/// The group in which DuckDB would compute the call.
WindowGroup recomputing_group(ClientContext& context, const BoundWindow& window) {
  const std::optional<Neighbourhood> near = neighbourhood_of(context, window);
  if (near) return {.method = WindowMethod::neighbours, .partition = near->partition, .near = near};
  return {WindowMethod::recomputed, terms_of(window.partitions)};
}

WindowGroup cheapest_group(ClientContext& context, const BoundWindow& window) {
  const Terms partition = terms_of(window.partitions);
  if (const std::optional<Term> total = partition_aggregate(context, window))
    return {.method = WindowMethod::joined_back, .partition = partition, .aggregates = {*total}};
  const std::optional<MeasuredCall> measured = as_measured(context, window);
  if (!measured) return recomputing_group(context, window);
  return {.method = WindowMethod::measured,
          .partition = partition,
          .order = sort_key(context, window.orders),
          .measures = {*measured}};
}

std::vector<WindowGroup> group_calls(ClientContext& context, const Terms& calls, const Terms& names) {
  std::vector<WindowGroup> cheapest;
  for (const Term& call : calls) cheapest.push_back(cheapest_group(context, call->Cast<BoundWindow>()));
  std::vector<WindowGroup> groups;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    // If DuckDB gets these rows for another call anyway, it computes this one too, and breaks their ties alike.
    WindowGroup own = recomputing_group(context, calls[i]->Cast<BoundWindow>());
    const auto is_like_own = [&](const WindowGroup& other) { return own.is_like(other); };
    if ((own.near && own.near->by_peers) || std::ranges::none_of(cheapest, is_like_own)) own = cheapest[i];
    own.calls = {calls[i]};
    own.names = {names[i]};
    const auto group = std::ranges::find_if(groups, is_like_own);
    group == groups.end() ? groups.push_back(own) : group->add(own);
  }
  std::ranges::stable_sort(groups, {}, &WindowGroup::method);
  return groups;
}

Rows join_back(Builder& builder, Rows input, const WindowGroup& group, const Terms& needed) {
  const SharedRows rows =
      builder.share(builder.keep(std::move(input), columns_in(needed + group.partition + group.aggregates)));
  Rows totals = aggregate(builder, rows.use(), group.partition, group.aggregates);
  std::ranges::copy(group.names, totals.columns.begin() + std::ssize(group.partition));
  std::vector<JoinCondition> key;
  for (const Term& term : group.partition)
    key.push_back({term, ExpressionType::COMPARE_NOT_DISTINCT_FROM, totals.columns[key.size()]});
  Rows joined = join_on_key(builder, rows.use(), std::move(totals), key, {}, needed + group.names);
  joined.node.detail = describe(group.calls);
  return joined;
}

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
  const std::vector<WindowGroup> groups = group_calls(builder.context(), calls, names);
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    Terms later = needed + names;
    for (auto next = group + 1; next != groups.end(); ++next) later = later + next->calls;
    later = intersection(columns_in(later), input.columns);
    switch (group->method) {
      case WindowMethod::measured:
        input = measure_windows(builder, std::move(input), group->calls, group->measures, group->names, later);
        break;
      case WindowMethod::neighbours:
        input = recompute_neighbours(builder, std::move(input), *group, later);
        break;
      case WindowMethod::recomputed:
        input = recompute_partitions(builder, std::move(input), *group, later);
        break;
      case WindowMethod::joined_back:
        input = join_back(builder, std::move(input), *group, later);
        break;
    }
  }
  return input;
}

std::optional<Ranking> ranking_of(const BoundWindow& call) {
  if (!call.arg_orders.empty()) return std::nullopt;
  switch (call.GetExpressionType()) {
    case ExpressionType::WINDOW_ROW_NUMBER:
      return Ranking::row_number;
    case ExpressionType::WINDOW_RANK:
      return Ranking::rank;
    case ExpressionType::WINDOW_RANK_DENSE:
      return Ranking::dense_rank;
    default:
      return std::nullopt;
  }
}

Rows keep_first_ranks(Builder& builder, Rows input, const Terms& calls, const Terms& names, const Terms& needed,
                      TopNode top) {
  Terms ranks;
  Terms other_calls;
  Terms other_names;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    (calls[i] == calls[0] ? ranks : other_names).push_back(names[i]);
    if (calls[i] != calls[0]) other_calls.push_back(calls[i]);
  }
  // The other calls see all rows.
  input = add_windows(builder, std::move(input), other_calls, other_names, needed + Terms{calls[0]});
  const auto& window = calls[0]->Cast<BoundWindow>();
  const Terms kept = needed + other_names;
  Rows first =
      builder.top(std::move(input), terms_of(window.partitions), sort_key(builder.context(), window.orders), kept, top);
  if (!top.numbered) return first;
  const Terms numbers(ranks.size(), first.columns.back());
  return builder.project(std::move(first), kept + numbers, kept + ranks);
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

#include "plan/translation/frames.h"

#include <cmath>

namespace lakelet {
namespace {

using duckdb::ExpressionClass;
using duckdb::WindowBoundary;
using BoundWindow = duckdb::BoundWindowExpression;

constexpr double seconds_a_day = 86'400;

/// How far before and after its row a frame may lie, in the frame's own unit.
struct FrameExtent {
  double back = 0;
  double ahead = 0;

  /// Widens the range to include the offset. Returns false if there is no offset.
  bool include(std::optional<double> offset, bool following) {
    if (!offset) return false;
    back = std::max(back, following ? -*offset : *offset);
    ahead = std::max(ahead, following ? *offset : -*offset);
    return true;
  }
};

std::optional<duckdb::Value> constant(ClientContext& context, const Expression& expression) {
  duckdb::Value value;
  if (!expression.IsFoldable() || !duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, value)) return {};
  return value.IsNull() ? std::nullopt : std::optional(value);
}

std::optional<double> constant_count(ClientContext& context, const Expression& expression) {
  constexpr double most_steps = 100'000;
  std::optional<duckdb::Value> value = constant(context, expression);
  if (!value || !value->DefaultTryCastAs(LogicalType::BIGINT)) return std::nullopt;
  const auto count = value->GetValue<double>();
  return std::abs(count) <= most_steps ? std::optional(count) : std::nullopt;
}

bool is_moment(const LogicalType& type) {
  const auto moments = {LogicalTypeId::DATE, LogicalTypeId::TIMESTAMP, LogicalTypeId::TIMESTAMP_TZ};
  return std::ranges::count(moments, type.id()) != 0;
}

/// At least the distance from a row's value to an edge of its RANGE frame, in seconds for a date or a time. DuckDB has
/// bound the edge as that value plus or minus the offset.
std::optional<double> range_offset(ClientContext& context, const Expression& edge, const Term& order) {
  if (order == Term(edge)) return 0;
  if (edge.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    return range_offset(context, *edge.Cast<duckdb::BoundCastExpression>().child, order);
  }
  if (edge.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return std::nullopt;
  const auto& sum = edge.Cast<duckdb::BoundFunctionExpression>();
  if ((sum.function.name != "+" && sum.function.name != "-") || sum.children.size() != 2) return std::nullopt;
  const std::optional<duckdb::Value> offset = constant(context, *sum.children[1]);
  if (!offset || (!order.type().IsNumeric() && !is_moment(order.type()))) return std::nullopt;
  if (offset->type().IsNumeric()) {
    const double distance = std::abs(offset->GetValue<double>()) * (is_moment(order.type()) ? seconds_a_day : 1);
    return std::isfinite(distance) ? std::optional(distance) : std::nullopt;
  }
  if (offset->type().id() != LogicalTypeId::INTERVAL) return std::nullopt;
  const auto [months, days, micros] = offset->GetValue<duckdb::interval_t>();
  double whole_days = 31 * std::fabs(months) + std::fabs(days);
  // A time zone may move its clocks, and some have skipped a whole day.
  if (whole_days != 0 && order.type().id() == LogicalTypeId::TIMESTAMP_TZ) ++whole_days;
  return whole_days * seconds_a_day + std::fabs(micros) / 1e6;
}

/// The edges of one kind of frame.
struct Edges {
  WindowBoundary current;
  WindowBoundary preceding;
  WindowBoundary following;
};

template <class Measure>
std::optional<FrameExtent> extent_of(const BoundWindow& window, const Edges& edges, Measure measure) {
  FrameExtent extent;
  const auto include = [&](WindowBoundary edge, const ExpressionPtr& offset) {
    if (edge != edges.preceding && edge != edges.following) return edge == edges.current;
    return extent.include(measure(*offset), edge == edges.following);
  };
  if (include(window.start, window.start_expr) && include(window.end, window.end_expr)) return extent;
  return std::nullopt;
}

Neighbourhood counted(ClientContext& context, const BoundWindow& window, const FrameExtent& extent, bool by_peers) {
  return {terms_of(window.partitions), sort_key(context, window.orders), by_peers,
          static_cast<std::uint64_t>(extent.back), static_cast<std::uint64_t>(extent.ahead)};
}

// The values are cut into buckets, a few to a frame, and a step is a bucket. That needs no arithmetic on stored rows,
// and holds even where the edges do not move in step with the value, as at the end of a month.
Neighbourhood bucketed(ClientContext& context, const BoundWindow& window, FrameExtent extent) {
  const duckdb::BoundOrderByNode& order = window.orders[0];
  if (order.type == duckdb::OrderType::DESCENDING) std::swap(extent.back, extent.ahead);
  // Dividing by a power of two does not round.
  const double width = std::ldexp(1, std::max(std::ilogb(std::max(extent.back, extent.ahead)) - 2, -1000));
  const Term value =
      is_moment(order.expression->return_type) ? call(context, "epoch", {*order.expression}) : Term(*order.expression);
  const Term real = cast_to(context, value, LogicalType::DOUBLE);
  const Term bucket = call(context, "floor", {call(context, "*", {real, duckdb::Value::DOUBLE(1 / width)})});
  // Two more allow for the rounding of the value and of the edge.
  const auto steps = [&](double distance) {
    return distance == 0 ? 0 : static_cast<std::uint64_t>(std::ceil(distance / width)) + 2;
  };
  // NULLs and infinite times, which have no bucket, are in no other row's frame and may be many.
  return {terms_of(window.partitions) + Terms{is_null(bucket)}, bucket, true, steps(extent.back), steps(extent.ahead)};
}

std::optional<Neighbourhood> frame_of(ClientContext& context, const BoundWindow& window) {
  using enum WindowBoundary;
  const auto count = [&](const Expression& offset) { return constant_count(context, offset); };
  if (const auto rows = extent_of(window, {CURRENT_ROW_ROWS, EXPR_PRECEDING_ROWS, EXPR_FOLLOWING_ROWS}, count)) {
    if (window.exclude_clause > duckdb::WindowExcludeMode::CURRENT_ROW) return std::nullopt;
    return counted(context, window, *rows, false);
  }
  if (window.orders.empty()) return std::nullopt;
  if (const auto peers = extent_of(window, {CURRENT_ROW_GROUPS, EXPR_PRECEDING_GROUPS, EXPR_FOLLOWING_GROUPS}, count)) {
    return counted(context, window, *peers, true);
  }
  const auto distance = [&](const Expression& edge) {
    return range_offset(context, edge, *window.orders[0].expression);
  };
  const auto range = extent_of(window, {CURRENT_ROW_RANGE, EXPR_PRECEDING_RANGE, EXPR_FOLLOWING_RANGE}, distance);
  if (!range) return std::nullopt;
  return range->back + range->ahead == 0 ? counted(context, window, *range, true) : bucketed(context, window, *range);
}

}  // namespace

std::optional<Neighbourhood> neighbourhood_of(ClientContext& context, const BoundWindow& window) {
  switch (window.GetExpressionType()) {
    case ExpressionType::WINDOW_LAG:
    case ExpressionType::WINDOW_LEAD: {
      FrameExtent extent;
      const bool bounded = !window.ignore_nulls && window.arg_orders.empty() &&
                           extent.include(window.offset_expr ? constant_count(context, *window.offset_expr) : 1,
                                          window.GetExpressionType() == ExpressionType::WINDOW_LEAD);
      return bounded ? std::optional(counted(context, window, extent, false)) : std::nullopt;
    }
    case ExpressionType::WINDOW_AGGREGATE:
    case ExpressionType::WINDOW_FIRST_VALUE:
    case ExpressionType::WINDOW_LAST_VALUE:
    case ExpressionType::WINDOW_NTH_VALUE:
      return frame_of(context, window);
    default:
      return std::nullopt;
  }
}

}  // namespace lakelet

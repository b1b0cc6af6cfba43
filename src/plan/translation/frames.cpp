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
  constexpr std::int64_t most_steps = 100'000;
  const std::optional<std::int64_t> count = constant_rows(context, expression);
  return count && std::abs(*count) <= most_steps ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

bool is_moment(const LogicalType& type) {
  const auto moments = {LogicalTypeId::DATE, LogicalTypeId::TIMESTAMP, LogicalTypeId::TIMESTAMP_TZ};
  return std::ranges::count(moments, type.id()) != 0;
}

/// The constant offset of an edge of a RANGE frame. DuckDB has bound the edge as the row's value plus or minus that.
std::optional<duckdb::Value> range_offset(ClientContext& context, const Expression& edge, const Term& order) {
  if (order == Term(edge)) return duckdb::Value(0);
  if (edge.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    return range_offset(context, *edge.Cast<duckdb::BoundCastExpression>().child, order);
  }
  if (edge.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return std::nullopt;
  const auto& sum = edge.Cast<duckdb::BoundFunctionExpression>();
  if ((sum.function.name != "+" && sum.function.name != "-") || sum.children.size() != 2) return std::nullopt;
  return order.type().IsNumeric() || is_moment(order.type()) ? constant(context, *sum.children[1]) : std::nullopt;
}

/// At least the distance from a row's value to an edge of its RANGE frame, in seconds for a date or a time.
std::optional<double> range_distance(ClientContext& context, const Expression& edge, const Term& order) {
  const std::optional<duckdb::Value> offset = range_offset(context, edge, order);
  if (!offset) return std::nullopt;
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
    return range_distance(context, edge, *window.orders[0].expression);
  };
  const auto range = extent_of(window, {CURRENT_ROW_RANGE, EXPR_PRECEDING_RANGE, EXPR_FOLLOWING_RANGE}, distance);
  if (!range) return std::nullopt;
  return range->back + range->ahead == 0 ? counted(context, window, *range, true) : bucketed(context, window, *range);
}

bool is_negative(const duckdb::Value& offset) {
  if (offset.type().IsNumeric()) return offset.GetValue<double>() < 0;
  const auto [months, days, micros] = offset.GetValue<duckdb::interval_t>();
  return months < 0 || days < 0 || micros < 0;
}

/// `leaves_own_row` says that the edge is a start that follows the row, or an end that precedes it.
std::optional<Term> range_edge(ClientContext& context, const BoundWindow& window, const Expression& edge,
                               bool leaves_own_row) {
  const duckdb::BoundOrderByNode& order = window.orders[0];
  const std::optional<double> distance = range_distance(context, edge, *order.expression);
  // DuckDB refuses a negative offset. And if an offset does not lead away from the row's value, as from NaN, it cuts
  // such a frame at the row's place among its peers.
  if (!distance || is_negative(*range_offset(context, edge, *order.expression)) ||
      (leaves_own_row && (*distance == 0 || edge.return_type.IsFloating()))) {
    return std::nullopt;
  }
  duckdb::vector<duckdb::BoundOrderByNode> orders;
  orders.emplace_back(order.type, order.null_order, edge.Copy());
  return sort_key(context, orders);
}

std::optional<EdgeTerm> edge_term(ClientContext& context, const BoundWindow& window, bool is_end) {
  using enum WindowBoundary;
  const WindowBoundary boundary = is_end ? window.end : window.start;
  const ExpressionPtr& offset = is_end ? window.end_expr : window.start_expr;
  const FrameEdge::Kind by_value = is_end ? FrameEdge::Kind::after_value : FrameEdge::Kind::before_value;
  const auto by_rows = [&](std::int64_t rows) { return EdgeTerm{{FrameEdge::Kind::rows, rows + (is_end ? 1 : 0)}}; };
  switch (boundary) {
    case UNBOUNDED_PRECEDING:
    case UNBOUNDED_FOLLOWING:
      return EdgeTerm{};
    case CURRENT_ROW_ROWS:
      return by_rows(0);
    case CURRENT_ROW_RANGE:
    case CURRENT_ROW_GROUPS:
      return window.orders.empty() ? EdgeTerm{} : EdgeTerm{{by_value}};
    case EXPR_PRECEDING_ROWS:
    case EXPR_FOLLOWING_ROWS: {
      const std::optional<std::int64_t> rows = constant_rows(context, *offset);
      return rows ? std::optional(by_rows(boundary == EXPR_PRECEDING_ROWS ? -*rows : *rows)) : std::nullopt;
    }
    case EXPR_PRECEDING_RANGE:
    case EXPR_FOLLOWING_RANGE: {
      const std::optional<Term> value =
          range_edge(context, window, *offset, is_end == (boundary == EXPR_PRECEDING_RANGE));
      return value ? std::optional(EdgeTerm{{by_value}, value}) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<std::int64_t> constant_rows(ClientContext& context, const Expression& expression) {
  // This leaves room to add positions to it.
  constexpr std::int64_t most_rows = std::int64_t{1} << 60;
  std::optional<duckdb::Value> value = constant(context, expression);
  if (!value || !value->DefaultTryCastAs(LogicalType::BIGINT)) return std::nullopt;
  const auto rows = value->GetValue<std::int64_t>();
  return rows >= -most_rows && rows <= most_rows ? std::optional(rows) : std::nullopt;
}

std::optional<FrameTerms> frame_terms(ClientContext& context, const BoundWindow& window) {
  const std::optional<EdgeTerm> start = edge_term(context, window, false);
  const std::optional<EdgeTerm> end = edge_term(context, window, true);
  return start && end ? std::optional(FrameTerms{*start, *end}) : std::nullopt;
}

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

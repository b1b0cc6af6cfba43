#include "plan/retirement/time_conditions.h"

#include <duckdb/planner/expression/list.hpp>

#include "plan/retirement/time_functions.h"

namespace lakelet {
namespace {

/// An expression that tells how far `end` is after `start`.
struct Distance {
  const Expression* start;
  const Expression* end;
  /// The longest time that a result of 1 stands for, unless the expression gives an interval.
  Nanoseconds unit = 0;
  /// By how much the result can fall short of the true distance.
  Nanoseconds error = 0;
};

std::optional<Distance> as_distance(const Expression& expression, bool is_utc) {
  // DuckDB puts this around intervals that it compares.
  if (const auto* call = call_of(expression, {"normalized_interval"})) return as_distance(*call->children[0], is_utc);
  if (const auto* call = call_of(expression, {"date_diff", "datediff", "date_sub", "datesub"})) {
    const Expression& start = *call->children[1];
    const std::optional<Nanoseconds> unit = span_of_unit(*call->children[0], start.return_type, is_utc);
    if (!unit || !is_time(start.return_type)) return std::nullopt;
    // It counts the boundaries between them, and may leave out the one at the start of 1970.
    return Distance{&start, call->children[2].get(), *unit, 2 * *unit + clock_change(start.return_type, is_utc)};
  }
  if (const auto* call = call_of(expression, {"epoch"})) {
    std::optional<Distance> distance = as_distance(*call->children[0], is_utc);
    if (distance) distance->unit = one_second;
    return distance;
  }
  const auto* call = call_of(expression, {"-"});
  if (call == nullptr || call->children.size() != 2) return std::nullopt;
  const Expression& start = *call->children[1];
  const Expression& end = *call->children[0];
  if (is_time(start.return_type) && is_time(end.return_type)) {
    return Distance{&start, &end, one_day, clock_change(start.return_type, is_utc)};
  }
  const auto* from = call_of(start, {"epoch"});
  const auto* to = call_of(end, {"epoch"});
  if (from == nullptr || to == nullptr || !is_time(from->children[0]->return_type) ||
      !is_time(to->children[0]->return_type)) {
    return std::nullopt;
  }
  return Distance{from->children[0].get(), to->children[0].get(), one_second, one_second};
}

/// An upper bound, never negative, on the time that `sign` times the constant stands for.
std::optional<Nanoseconds> most_length(const duckdb::Value& constant, int sign, Nanoseconds unit) {
  const auto gain = [&](Nanoseconds part) { return std::max<Nanoseconds>(sign * part, 0); };
  if (constant.type().id() == LogicalTypeId::INTERVAL) {
    const auto interval = constant.GetValue<duckdb::interval_t>();
    return gain(one_day * 31 * interval.months) + gain(one_day * interval.days) +
           gain(one_microsecond * interval.micros);
  }
  if (!constant.type().IsNumeric()) return std::nullopt;
  const auto count = constant.GetValue<double>();
  if (!(std::abs(count) < 1e15)) return std::nullopt;
  return static_cast<Nanoseconds>(std::max(std::ceil(sign * count), 0.0)) * unit;
}

struct Finder {
  void visit(const Expression& condition) {
    if (condition.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
      for (const ExpressionPtr& part : condition.Cast<duckdb::BoundConjunctionExpression>().children) visit(*part);
    } else if (condition.GetExpressionClass() == duckdb::ExpressionClass::BOUND_BETWEEN) {
      const auto& range = condition.Cast<duckdb::BoundBetweenExpression>();
      at_most(*range.lower, *range.input);
      at_most(*range.input, *range.upper);
    } else if (condition.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COMPARISON) {
      const auto& comparison = condition.Cast<duckdb::BoundComparisonExpression>();
      const ExpressionType type = comparison.GetExpressionType();
      const bool equal = type == ExpressionType::COMPARE_EQUAL;
      if (equal || type == ExpressionType::COMPARE_LESSTHAN || type == ExpressionType::COMPARE_LESSTHANOREQUALTO) {
        at_most(*comparison.left, *comparison.right, equal);
      }
      if (equal || type == ExpressionType::COMPARE_GREATERTHAN ||
          type == ExpressionType::COMPARE_GREATERTHANOREQUALTO) {
        at_most(*comparison.right, *comparison.left, equal);
      }
    }
  }

  void at_most(const Expression& small, const Expression& large, bool equal = false) {
    if (const duckdb::Value* limit = constant_in(large)) {
      const auto* size = call_of(small, {"abs", "@"});
      limit_distance(size != nullptr ? *size->children[0] : small, *limit, 1, false);
      if (size != nullptr) limit_distance(*size->children[0], *limit, 1, true);
    } else if (const duckdb::Value* least = constant_in(small)) {
      limit_distance(large, *least, -1, true);
    } else {
      found.push_back({&small, &large, 0, equal});
    }
  }

  void limit_distance(const Expression& expression, const duckdb::Value& limit, int sign, bool backwards) {
    const std::optional<Distance> distance = as_distance(expression, is_utc);
    const std::optional<Nanoseconds> length = distance ? most_length(limit, sign, distance->unit) : std::nullopt;
    if (!length) return;
    OrderConstraint& constraint =
        found.emplace_back(OrderConstraint{distance->end, distance->start, *length + distance->error});
    if (backwards) std::swap(constraint.earlier, constraint.later);
  }

  bool is_utc;
  std::vector<OrderConstraint> found{};
};

}  // namespace

std::vector<OrderConstraint> order_constraints_in(const Expression& condition, bool is_utc) {
  Finder finder{is_utc};
  finder.visit(condition);
  return std::move(finder.found);
}

}  // namespace lakelet

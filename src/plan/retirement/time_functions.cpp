#include "plan/retirement/time_functions.h"

#include <duckdb/common/enums/date_part_specifier.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>

namespace lakelet {
namespace {

using Call = duckdb::BoundFunctionExpression;
using duckdb::DatePartSpecifier;
using duckdb::interval_t;
using Found = std::optional<Derivation>;

/// No zone was ever further from UTC, and none has two offsets further apart. Some have skipped a whole day.
constexpr Nanoseconds most_zone_offset = 16 * one_hour;
constexpr Nanoseconds most_clock_change = 26 * one_hour;

Derivation moves(const Expression& time, Nanoseconds least, Nanoseconds greatest, Nanoseconds either_way = 0) {
  return {&time, Derivation::Kind::moves, least - either_way, greatest + either_way};
}

Derivation ascends(const Expression& argument, Nanoseconds width = 0, Nanoseconds setback = 0) {
  return {&argument, Derivation::Kind::ascends, -setback, 0, width};
}

bool has_zone(const LogicalType& type) { return type.id() == LogicalTypeId::TIMESTAMP_TZ; }

Nanoseconds length_of(const interval_t& interval, int month_days) {
  return (Nanoseconds{interval.months} * month_days + interval.days) * one_day + interval.micros * one_microsecond;
}

Found of_cast(const duckdb::BoundCastExpression& cast, bool is_utc) {
  const LogicalType& from = cast.child->return_type;
  const LogicalType& to = cast.return_type;
  if (cast.try_cast) return std::nullopt;
  if (from.IsNumeric() && to.IsNumeric()) return ascends(*cast.child);
  if (!is_time(from) || !is_time(to)) return std::nullopt;
  const Nanoseconds lost = std::max<Nanoseconds>(tick_of(to) - tick_of(from), 0);
  // Timestamps may be rounded either way, and nanoseconds are so on their way to any other type.
  const Nanoseconds rounding = tick_of(from) == 1 ? one_microsecond : 0;
  const Nanoseconds offset = has_zone(from) != has_zone(to) && !is_utc ? most_zone_offset : 0;
  return moves(*cast.child, -lost, to.id() == LogicalTypeId::DATE ? 0 : lost, rounding + offset);
}

Found of_sum(const Expression& time, const duckdb::Value& amount, int sign, bool is_utc) {
  if (amount.type().id() == LogicalTypeId::INTEGER) {
    const Nanoseconds days = one_day * sign * amount.GetValue<std::int32_t>();
    return moves(time, days, days);
  }
  if (amount.type().id() != LogicalTypeId::INTERVAL) return std::nullopt;
  const auto interval = amount.GetValue<interval_t>();
  const auto [least, greatest] = std::minmax({sign * length_of(interval, 28), sign * length_of(interval, 31)});
  const bool follows_clock = interval.months != 0 || interval.days != 0;
  return moves(time, least, greatest, follows_clock ? clock_change(time.return_type, is_utc) : 0);
}

Found of_time_bucket(const Call& call, bool is_utc) {
  const Expression& time = *call.children[1];
  const auto width = constant_in(*call.children[0])->GetValue<interval_t>();
  bool follows_clock = width.months != 0 || width.days != 0;
  if (call.children.size() == 3) {
    const duckdb::Value& third = *constant_in(*call.children[2]);
    if (third.type().id() == LogicalTypeId::VARCHAR) {
      is_utc = false;
    } else if (third.type().id() == LogicalTypeId::INTERVAL) {
      if (third.GetValue<interval_t>().months != 0) return std::nullopt;
      follows_clock = follows_clock || third.GetValue<interval_t>().days != 0;
    } else if (!nanoseconds_of(third)) {
      return std::nullopt;
    }
  }
  // A date's bucket is cut to a date again.
  const Nanoseconds reach = length_of(width, 31) - 1 + (time.return_type.id() == LogicalTypeId::DATE ? one_day : 0);
  if (length_of(width, 31) <= 0) return std::nullopt;
  return moves(time, -reach, 0, follows_clock ? clock_change(time.return_type, is_utc) : 0);
}

/// Only a format that goes from the year downwards, in fields of fixed widths, sorts as the times do.
Found of_strftime(const Expression& time, std::string_view format, bool is_utc) {
  constexpr std::pair<char, Nanoseconds> fields[] = {{'Y', 366 * one_day}, {'m', 31 * one_day},    {'d', one_day},
                                                     {'H', one_hour},      {'M', 60 * one_second}, {'S', one_second}};
  if (!format.starts_with("%Y")) return std::nullopt;
  std::size_t seen = 0;
  for (std::size_t at = 0; at != std::string_view::npos; at = format.find('%', at + 1), ++seen) {
    if (seen == std::size(fields) || !format.substr(at + 1).starts_with(fields[seen].first)) return std::nullopt;
  }
  return ascends(time, fields[seen - 1].second, clock_change(time.return_type, is_utc));
}

Found of_time(const Call& call, std::size_t position, bool is_utc) {
  const Expression& time = *call.children[position];
  const std::size_t count = call.children.size();
  const Nanoseconds change = clock_change(time.return_type, is_utc);
  if (count == 1) {
    if (call_of(call, {"epoch", "epoch_ms", "epoch_us", "epoch_ns"})) return ascends(time);
    if (call_of(call, {"yearweek"})) return ascends(time, 7 * one_day, change);
    if (call_of(call, {"year", "isoyear"})) return ascends(time, 366 * one_day, change);
    if (call_of(call, {"decade", "century", "millennium"})) return ascends(time, 3660 * one_day, change);
    return std::nullopt;
  }
  const Expression& other = *call.children[position == 0 ? 1 : 0];
  if (call_of(call, {"strftime"})) return of_strftime(time, constant_in(other)->ToString(), is_utc);
  if (!is_time(call.return_type)) return std::nullopt;
  if (call_of(call, {"+"})) return of_sum(time, *constant_in(other), 1, is_utc);
  if (position == 0) return call_of(call, {"-"}) ? of_sum(time, *constant_in(other), -1, is_utc) : std::nullopt;
  if (position == 1 && call_of(call, {"time_bucket"})) return of_time_bucket(call, is_utc);
  if (call_of(call, {"timezone"})) return moves(time, 0, 0, most_zone_offset);
  if (call_of(call, {"date_trunc", "datetrunc"})) {
    // Even the start of an hour can come out after its time, when the clock shows that hour twice.
    const std::optional<Nanoseconds> span = span_of_unit(other, time.return_type, is_utc);
    if (span) return moves(time, 1 - *span, *span < one_hour ? 0 : change);
  }
  return std::nullopt;
}

Found of_number(const Call& call, std::size_t position) {
  const Expression& number = *call.children[position];
  if (call.children.size() == 1) {
    const bool rounds = call_of(call, {"floor", "ceil", "ceiling", "round", "trunc"}) != nullptr;
    const bool is_time_from_epoch = call_of(call, {"to_timestamp", "epoch_ms", "make_timestamp"}) != nullptr;
    return rounds || is_time_from_epoch ? Found(ascends(number)) : std::nullopt;
  }
  const duckdb::Value& other = *constant_in(*call.children[position == 0 ? 1 : 0]);
  if (call.children.size() != 2 || !other.type().IsNumeric() || !call.return_type.IsNumeric()) return std::nullopt;
  const auto amount = other.GetValue<double>();
  const bool adds = call_of(call, {"+"}) || (position == 0 && call_of(call, {"-"}));
  const bool scales = amount > 0 && (call_of(call, {"*"}) || (position == 0 && call_of(call, {"/", "//"})));
  return std::isfinite(amount) && (adds || scales) ? Found(ascends(number)) : std::nullopt;
}

}  // namespace

const duckdb::Value* constant_in(const Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT) return nullptr;
  const duckdb::Value& value = expression.Cast<duckdb::BoundConstantExpression>().value;
  return value.IsNull() ? nullptr : &value;
}

const Call* call_of(const Expression& expression, std::initializer_list<std::string_view> names) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<Call>();
  return std::ranges::find(names, call.function.name) != names.end() ? &call : nullptr;
}

Nanoseconds clock_change(const LogicalType& type, bool is_utc) {
  return has_zone(type) && !is_utc ? most_clock_change : 0;
}

std::optional<Nanoseconds> span_of_unit(const Expression& unit, const LogicalType& type, bool is_utc) {
  constexpr std::pair<DatePartSpecifier, Nanoseconds> spans[] = {
      {DatePartSpecifier::MICROSECONDS, one_microsecond},
      {DatePartSpecifier::MILLISECONDS, 1000 * one_microsecond},
      {DatePartSpecifier::SECOND, one_second},
      {DatePartSpecifier::MINUTE, 60 * one_second},
      {DatePartSpecifier::HOUR, one_hour},
      {DatePartSpecifier::DAY, one_day},
      {DatePartSpecifier::WEEK, 7 * one_day},
      {DatePartSpecifier::MONTH, 31 * one_day},
      {DatePartSpecifier::QUARTER, 92 * one_day},
      {DatePartSpecifier::YEAR, 366 * one_day},
      {DatePartSpecifier::ISOYEAR, 371 * one_day},
  };
  const duckdb::Value* name = constant_in(unit);
  DatePartSpecifier wanted{};
  if (name == nullptr || !duckdb::TryGetDatePartSpecifier(name->ToString(), wanted)) return std::nullopt;
  for (const auto& [part, span] : spans) {
    // Below the hour, DuckDB keeps the time's own offset.
    if (part == wanted) return span + (span < one_hour ? 0 : clock_change(type, is_utc));
  }
  return std::nullopt;
}

Found derivation_of(const Expression& expression, bool is_utc) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
    return of_cast(expression.Cast<duckdb::BoundCastExpression>(), is_utc);
  }
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return std::nullopt;
  const auto& call = expression.Cast<Call>();
  const auto varies = [](const ExpressionPtr& child) { return constant_in(*child) == nullptr; };
  if (std::ranges::count_if(call.children, varies) != 1) return std::nullopt;
  const auto position = static_cast<std::size_t>(std::ranges::find_if(call.children, varies) - call.children.begin());
  const LogicalType& type = call.children[position]->return_type;
  if (is_time(type)) return of_time(call, position, is_utc);
  return type.IsNumeric() ? of_number(call, position) : std::nullopt;
}

}  // namespace lakelet

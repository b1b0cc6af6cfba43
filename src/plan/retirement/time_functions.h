// What is known for certain of the functions that move, bucket or number a time.
//
// Most are described by how far they can move it, because few keep the order of times: 23:00 on 30 January plus a
// month is later than 10:00 on the 31st plus a month, and a local clock goes back each autumn.
#pragma once

#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "plan/retirement/time_values.h"

namespace lakelet {

/// How an expression follows from its one argument that is not a constant. It gives NULL for NULL.
struct Derivation {
  enum class Kind : std::uint8_t {
    /// A time, which lies from `least` to `greatest` after its argument.
    moves,
    /// For any argument from x on, it gives at least what it gives for x + `least`. Of texts, that holds among those
    /// of one length.
    ascends,
  };

  const duckdb::Expression* argument = nullptr;
  Kind kind = Kind::moves;
  Nanoseconds least = 0;
  Nanoseconds greatest = 0;
  /// About how long a stretch of time it takes for one value.
  Nanoseconds width = greatest - least;
};

/// `is_utc` is about the time zone in which the expression is evaluated.
std::optional<Derivation> derivation_of(const duckdb::Expression& expression, bool is_utc);

/// The most that a date part, such as the constant 'month', spans in times of that type. None if it is not a unit.
std::optional<Nanoseconds> span_of_unit(const duckdb::Expression& unit, const LogicalType& type, bool is_utc);

/// By how much the clock that times of that type are read on can differ between two moments.
Nanoseconds clock_change(const LogicalType& type, bool is_utc);

/// Null unless it is a constant other than NULL.
const duckdb::Value* constant_in(const duckdb::Expression& expression);
/// Null unless it is a call of one of those.
const duckdb::BoundFunctionExpression* call_of(const duckdb::Expression& expression,
                                               std::initializer_list<std::string_view> names);

}  // namespace lakelet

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
    /// The result is a time, which lies from `least` to `greatest` after the argument.
    moves,
    /// For any argument from x on, it gives at least what it gives for x + `least`. Of texts, that holds among those
    /// of one length.
    ascends,
  };

  const Expression* argument = nullptr;
  Kind kind = Kind::moves;
  Nanoseconds least = 0;
  Nanoseconds greatest = 0;
  /// About how long a stretch of time maps to one result: a day for a cast to DATE.
  Nanoseconds width = greatest - least;
};

/// Returns nothing if the expression has no known derivation. `is_utc` says whether it is evaluated in UTC.
std::optional<Derivation> derivation_of(const Expression& expression, bool is_utc);

/// The longest that a date part, such as the constant 'month', lasts in that type. Empty if `unit` is no such part.
std::optional<Nanoseconds> span_of_unit(const Expression& unit, const LogicalType& type, bool is_utc);

/// By how much the offset from UTC can differ between two times of that type. It is 0 for a type without a zone.
Nanoseconds clock_change(const LogicalType& type, bool is_utc);

/// Returns the value of a constant other than NULL, and null for any other expression.
const duckdb::Value* constant_in(const Expression& expression);
/// Returns the expression as a call if it calls one of `names`, and otherwise null.
const duckdb::BoundFunctionExpression* call_of(const Expression& expression,
                                               std::initializer_list<std::string_view> names);

}  // namespace lakelet

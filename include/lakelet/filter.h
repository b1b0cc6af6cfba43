// Which rows a call is about.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace lakelet {

/// A value as text that casts to its SQL type, such as {"2025-01-31", "DATE"}.
struct TypedText {
  std::string text;
  std::string type;
};

/// A constant of any SQL type. `std::monostate` stands for NULL.
using Literal = std::variant<std::monostate, bool, std::int64_t, double, std::string, TypedText>;

/// A test of one column. A NULL in the column passes only `is_null`.
struct Condition {
  std::string column;
  /// The operator. == != < <= > >= take one value; `in` and `not_in` take any number; `between` takes two inclusive
  /// bounds; `is_null` and `is_not_null` take no value, or true.
  std::string op;
  std::vector<Literal> values{};
};

/// Selects all rows (`std::monostate`), those for which a SQL expression is true, or those that meet every condition.
using Filter = std::variant<std::monostate, std::string, std::vector<Condition>>;

}  // namespace lakelet

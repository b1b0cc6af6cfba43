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

/// The first alternative is NULL.
using Literal = std::variant<std::monostate, bool, std::int64_t, double, std::string, TypedText>;

/// A NULL in the column passes only `is_null`.
struct Condition {
  std::string column;
  /// One of == != < <= > >= with one value, `in` or `not_in` with any number, `between` with two that are included,
  /// and `is_null` or `is_not_null` with none or with true.
  std::string op;
  std::vector<Literal> values{};
};

/// All rows, those for which a SQL expression is true, or those that meet every condition.
using Filter = std::variant<std::monostate, std::string, std::vector<Condition>>;

}  // namespace lakelet

// What must be true of the rows of a view or a source.
#pragma once

#include <concepts>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "lakelet/filter.h"

namespace lakelet {

struct NotNull {
  std::string column;
};

/// Each value but NULL lies between the bounds, which are included. A bound that is NULL is open.
struct Range {
  std::string column;
  Literal low{};
  Literal high{};
};

/// No two rows are equal in all these columns. Rows with a NULL in one of them do not count.
struct Unique {
  std::vector<std::string> columns;
};

/// Each value but NULL is one of these.
struct Accepted {
  std::string column;
  std::vector<Literal> values;
};

/// Each value but NULL is in another table's column, which `to` names, as in "regions.name".
struct References {
  std::string column;
  std::string to;
};

/// No row makes this SQL condition false. As in a CHECK constraint, NULL passes.
struct ExpressionCheck {
  std::string sql;
};

enum class OnFail : std::uint8_t {
  /// The rows are not committed, and reach no reader and no sink.
  error,
  /// The report counts the rows that fail.
  warn,
};

inline std::string to_string(OnFail action) { return action == OnFail::warn ? "warn" : "error"; }

using CheckRule = std::variant<NotNull, Range, Unique, Accepted, References, ExpressionCheck>;

struct Check {
  /// A rule converts to a check, so that a list of checks can be written as a list of rules.
  template <std::convertible_to<CheckRule> Rule>
  Check(Rule given, OnFail action = OnFail::error)  // NOLINT(google-explicit-constructor)
      : rule(std::move(given)), on_fail(action) {}

  CheckRule rule;
  OnFail on_fail;
};

}  // namespace lakelet

// The rules of checks: their stored form, their words, and the SQL that finds the rows which break them.
#pragma once

#include "base/json.h"
#include "columnar/duckdb.h"
#include "lakelet/check.h"

namespace lakelet {

inline bool is_open(const Literal& bound) { return std::holds_alternative<std::monostate>(bound); }

Json rule_to_json(const CheckRule& rule);
CheckRule rule_from_json(const Json& json);
Json checks_to_json(const std::vector<Check>& checks);
std::vector<Check> checks_from_json(const Json& json);

/// Spells a rule for messages, such as "Range(amount, low=0)".
std::string describe_rule(const CheckRule& rule);
/// The columns that a rule lists. An expression lists none.
std::vector<std::string> columns_in(const CheckRule& rule);

inline bool may_read_other_tables(const CheckRule& rule) {
  return std::holds_alternative<References>(rule) || std::holds_alternative<ExpressionCheck>(rule);
}

/// A query that gives one row for each row of `subject` that breaks the rule. It reads no other column than it must,
/// so that its state is small and a change to other columns costs it nothing. Refuses a rule that is incomplete.
std::string counting_query(ClientContext& context, const std::string& subject, const CheckRule& rule);
/// A query that gives those rows themselves, with `_file` if `has_files`.
std::string listing_query(ClientContext& context, const std::string& subject, const CheckRule& rule, bool has_files);

}  // namespace lakelet

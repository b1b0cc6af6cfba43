// DuckDB's binder works out a LIMIT, a table function's arguments and an AT clause at once. A plan would keep such a
// value for good, though one like `current_date` moves.
#pragma once

#include <duckdb/function/macro_function.hpp>
#include <duckdb/parser/query_node.hpp>
#include <functional>

namespace lakelet {

/// What only the catalog can tell about a parse tree.
struct EarlyQuestions {
  std::function<bool(const duckdb::ParsedExpression& value)> may_change;
  /// Whether a table function is DuckDB's own. The arguments of a macro go wherever its query has them.
  std::function<bool(const std::string& name)> is_built_in;
};

/// Whether the binder keeps only the type of that function's argument.
bool describes_argument(const std::string& function);

/// What `delay_early_values` could not deal with. Each field names a construct, or is empty.
struct EarlyValues {
  /// A construct whose value cannot be delayed.
  std::string fixed_construct{};
  /// A construct of which the binder keeps only a type, dropping the tables that it reads.
  std::string describing_construct{};
};

/// Turns each early value that may change into a scalar subquery, which stays in the plan.
EarlyValues delay_early_values(duckdb::QueryNode& query, const EarlyQuestions& questions);
EarlyValues delay_early_values(duckdb::MacroFunction& macro, const EarlyQuestions& questions);

}  // namespace lakelet

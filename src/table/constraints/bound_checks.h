// Binds and evaluates CHECK constraints, in the same way for every writer.
#pragma once

#include <duckdb/catalog/catalog_entry_retriever.hpp>
#include <duckdb/parser/parsed_expression.hpp>

#include "table/schema.h"

namespace lakelet {

using ParsedCondition = duckdb::unique_ptr<duckdb::ParsedExpression>;

ParsedCondition parse_check(const CheckConstraint& check);

/// Binds the check by DuckDB's rules, for rows that start with `fields`. The result is an INTEGER, which is 0 for a row
/// that fails. `on_lookup` is told of each function and type that the condition names.
ExpressionPtr bind_check(ClientContext& context, const CheckConstraint& check, const Fields& fields,
                         duckdb::catalog_entry_callback_t on_lookup = nullptr);

/// Some checks of a table, on a connection of their own. That sees only DuckDB's built-in functions and is in UTC, so
/// nothing that a writer has set or created can change what a check means.
class BoundChecks {
 public:
  struct Violation {
    const CheckConstraint& check;
    idx_t row;
    /// The error that the condition raised. Empty if it was false.
    std::string error{};
  };

  /// Throws InvalidInputError if a check does not fit the types of its columns. `table_name` is for that message.
  BoundChecks(duckdb::DatabaseInstance& instance, const std::string& table_name, const Schema& schema,
              std::vector<CheckConstraint> checks);

  /// The fields that the checks read.
  const Fields& fields() const { return fields_; }
  /// Finds a row that fails a check. `rows` starts with `fields()`.
  std::optional<Violation> find_violation(DataChunk& rows);

 private:
  std::optional<Violation> evaluate(std::size_t check, DataChunk& rows);

  duckdb::Connection connection_;
  std::vector<CheckConstraint> checks_;
  Fields fields_;
  duckdb::vector<ExpressionPtr> conditions_;
  duckdb::ExpressionExecutor executor_;
};

}  // namespace lakelet

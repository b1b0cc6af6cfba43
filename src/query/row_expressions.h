// SQL that a user gave as an argument: an expression about one row, or the name of a type.
#pragma once

#include "query/connection.h"

namespace lakelet {

/// Puts the text in parentheses, after checking that it is one expression and so cannot reach out of them.
std::string enclosed(const std::string& expression);

/// Builds "FROM table WHERE ...", in a form that no TEMP table can stand in for.
std::string from_where(const Relation& table, const std::optional<std::string>& filter, const std::string& alias = "");

/// Parses the name of a SQL type. `column` is used only in error messages.
LogicalType parse_type(ClientContext& context, const std::string& type, const std::string& column);
Fields parse_columns(ClientContext& context, const std::vector<Column>& columns);

struct RowExpressions {
  /// The fields that the expressions read. They are evaluated on chunks of these fields and then the row ids.
  Fields inputs;
  duckdb::vector<ExpressionPtr> expressions{};
};

/// Binds the expressions, and adds the fields they read to `inputs`. Subqueries, aggregates and windows are refused.
RowExpressions bind_row_expressions(ClientContext& context, const Relation& table,
                                    const std::vector<std::string>& texts, Fields inputs = {});

}  // namespace lakelet

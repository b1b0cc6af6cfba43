// SQL that a user gave as an argument: an expression about one row, or the name of a type.
#pragma once

#include "query/connection.h"

namespace lakelet {

/// The text in parentheses, once it is known to be one expression, which cannot reach out of them.
std::string enclosed(const std::string& expression);

/// "FROM table WHERE ...", in a form that no TEMP table can stand in for.
std::string from_where(const Relation& table, const std::optional<std::string>& filter, const std::string& alias = "");

/// `column` is for messages.
LogicalType parse_type(duckdb::ClientContext& context, const std::string& type, const std::string& column);
Fields parse_columns(duckdb::ClientContext& context, const std::vector<Column>& columns);

struct RowExpressions {
  /// The fields that they read. They are evaluated on chunks of these and then the row ids.
  Fields inputs;
  duckdb::vector<ExpressionPtr> expressions{};
};

/// Adds to `inputs` whatever else they read. Subqueries, aggregates and windows are refused.
RowExpressions bind_row_expressions(duckdb::ClientContext& context, const Relation& table,
                                    const std::vector<std::string>& texts, Fields inputs = {});

}  // namespace lakelet

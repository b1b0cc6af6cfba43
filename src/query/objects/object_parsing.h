// The parse trees of stored plain views and macros.
#pragma once

#include <duckdb/parser/parsed_data/create_macro_info.hpp>
#include <duckdb/parser/statement/select_statement.hpp>

#include "catalog/sql_object.h"
#include "columnar/duckdb_errors.h"

namespace lakelet {

/// Throws DuckDB's error for bad syntax, and Lakelet's unless the text is one SELECT without parameters.
duckdb::unique_ptr<duckdb::SelectStatement> parse_view_query(const std::string& text);

/// The CREATE MACRO statement of a macro, with as many lines as its `sql`.
std::string macro_statement(const SqlObject& macro);
duckdb::unique_ptr<duckdb::CreateMacroInfo> parse_stored_macro(const SqlObject& macro);

/// The canonical name in a CREATE statement. Refuses one that is not in the lake.
std::string created_name(const duckdb::CreateInfo& statement, const std::string& name);

/// Returns the text from the first token outside parentheses that starts with `word`, in any letter case.
std::optional<SqlText> text_from_token(const SqlText& sql, std::string_view word);

}  // namespace lakelet

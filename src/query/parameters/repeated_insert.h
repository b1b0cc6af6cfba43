// Makes one statement of an INSERT and many rows of its parameters, so that they are planned and written together.
#pragma once

#include <duckdb/parser/statement/insert_statement.hpp>
#include <span>

#include "query/connection.h"

namespace lakelet {

/// Whether the statement inserts one row of plain values, so that no run of it could see an earlier one, and each of
/// `rows` has just its parameters.
bool is_repeatable_insert(const duckdb::SQLStatement& statement, std::span<const Parameters> rows);

struct RepeatedInsert {
  duckdb::unique_ptr<duckdb::SQLStatement> statement;
  Parameters parameters;
};

/// Gives a statement that inserts what that one would for each of `rows`.
RepeatedInsert repeat_insert(const duckdb::SQLStatement& statement, std::span<const Parameters> rows);

}  // namespace lakelet

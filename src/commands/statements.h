// Splits SQL into statements, and reads those that DuckDB's parser refuses, as it does those about materialized views.
#pragma once

#include <variant>

#include "columnar/duckdb_errors.h"
#include "lakelet/options.h"

namespace lakelet {

/// Anything that DuckDB runs.
struct DuckDbStatement {
  /// Whether it said MATERIALIZED VIEW, where DuckDB is given VIEW.
  bool is_about_materialized_view = false;
  /// Whether it said CREATE OR REPLACE INDEX, where DuckDB is given CREATE INDEX.
  bool replaces_index = false;
};

enum class TransactionStatement : std::uint8_t { begin, commit, roll_back };

struct CreateViewStatement {
  std::string name;
  std::string query;
  ViewOptions options;
  bool if_not_exists = false;
  /// Whether the view is computed anew even if its definition is as it was.
  bool full_refresh = false;
  /// Whether `options.checks` was given. If not, the view keeps the checks that it has.
  bool has_checks = false;
};

/// INSERT OVERWRITE.
struct OverwriteStatement {
  std::string name;
  SqlText query;
};

struct RefreshStatement {
  std::vector<std::string> names;
};

struct Statement {
  SqlText sql;
  std::variant<DuckDbStatement, TransactionStatement, CreateViewStatement, RefreshStatement, OverwriteStatement> kind;
  /// The statement's first word in lower case, which names its commit in the history.
  std::string operation;

  /// The part of the statement that DuckDB runs, and that may so have parameters. Null if there is none.
  const SqlText* text_for_duckdb() const {
    if (const auto* overwrite = std::get_if<OverwriteStatement>(&kind)) return &overwrite->query;
    return std::holds_alternative<DuckDbStatement>(kind) ? &sql : nullptr;
  }
};

std::vector<Statement> split_statements(const std::string& text);

}  // namespace lakelet

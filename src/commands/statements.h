// Splits SQL into statements, and reads those about materialized views, which DuckDB's parser refuses.
#pragma once

#include <variant>

#include "columnar/duckdb_errors.h"
#include "lakelet/options.h"

namespace lakelet {

/// Anything that DuckDB runs.
struct DuckDbStatement {
  /// Whether it said MATERIALIZED VIEW, where DuckDB is given VIEW.
  bool is_about_materialized_view = false;
};

enum class TransactionStatement : std::uint8_t { begin, commit, roll_back };

struct CreateViewStatement {
  std::string name;
  std::string query;
  ViewOptions options;
  bool if_not_exists = false;
};

struct RefreshStatement {
  std::vector<std::string> names;
};

struct Statement {
  SqlText sql;
  std::variant<DuckDbStatement, TransactionStatement, CreateViewStatement, RefreshStatement> kind;
  /// The statement's first word in lower case, which names its commit in the history.
  std::string operation;
};

std::vector<Statement> split_statements(const std::string& text);

}  // namespace lakelet

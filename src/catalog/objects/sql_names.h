// Finds the names of relations, functions and types in a parse tree, and can replace them.
#pragma once

#include <duckdb/parser/parsed_expression.hpp>
#include <duckdb/parser/query_node.hpp>

#include "catalog/sql_object.h"

namespace duckdb {
class AtClause;
class FunctionExpression;
class MacroFunction;
}  // namespace duckdb

namespace lakelet {

/// One place where SQL names something. Any relation has the kind `plain_view`, and any function that of a macro.
struct SqlName {
  ObjectKind kind = ObjectKind::plain_view;
  /// The parts as they were written. The first two may be empty.
  std::string catalog;
  std::string schema;
  std::string name;
  /// A relation's AT clause, if it has one.
  duckdb::AtClause* at = nullptr;
  /// The call of a table function.
  const duckdb::FunctionExpression* call = nullptr;

  bool is_qualified() const;
  /// The key that it has if it is the lake's, with main for a missing schema. Empty if it cannot be the lake's.
  std::optional<std::string> key() const;
};

/// Visits every name in a tree, except those that refer to a CTE.
class NameWalker {
 public:
  enum class Mode : std::uint8_t {
    read,
    /// Writes the changes that the visitor makes back into the tree, and keeps the names of the columns as they were.
    /// It also clears the positions in the text, at which errors would point in another statement's.
    inline_elsewhere,
  };

  explicit NameWalker(std::function<void(SqlName&)> visitor, Mode mode = Mode::read)
      : visitor_(std::move(visitor)), mode_(mode) {}

  void walk(duckdb::QueryNode& query);
  void walk(duckdb::unique_ptr<duckdb::ParsedExpression>& expression);
  void walk(duckdb::MacroFunction& macro);

 private:
  void walk_table(duckdb::TableRef& table);
  void walk_type(LogicalType& type);
  void walk_column(duckdb::unique_ptr<duckdb::ParsedExpression>& column);
  void visit(SqlName name, std::string& catalog, std::string& schema, std::string& own_name);

  std::function<void(SqlName&)> visitor_;
  Mode mode_;
  /// The CTEs that are in scope.
  std::vector<std::string> ctes_;
  std::size_t replacements_ = 0;
};

/// Returns a walker that adds what it finds to `named`.
NameWalker name_collector(NamedInSql& named);

}  // namespace lakelet

// DuckDB's bound expressions as values, for building plans. Columns are named by binding until a node is made.
#pragma once

#include <duckdb/planner/expression/list.hpp>

#include "columnar/duckdb.h"

namespace lakelet {

/// A bound expression that is immutable, and so cheap to copy.
class Term {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a term is just an expression.
  template <class Kind>
  Term(duckdb::unique_ptr<Kind> expression) : expression_(expression.release()) {}
  Term(const Expression& expression) : Term(expression.Copy()) {}
  Term(duckdb::Value value) : Term(make_uniq<duckdb::BoundConstantExpression>(std::move(value))) {}
  // NOLINTEND(google-explicit-constructor)
  Term(const LogicalType& type, duckdb::ColumnBinding binding, std::string name = "")
      : Term(make_uniq<duckdb::BoundColumnRefExpression>(std::move(name), type, binding)) {}

  const Expression& operator*() const { return *expression_; }
  const Expression* operator->() const { return expression_.get(); }
  ExpressionPtr copy() const { return expression_->Copy(); }
  const LogicalType& type() const { return expression_->return_type; }

  bool is_column() const { return expression_->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF; }
  const duckdb::ColumnBinding& binding() const { return expression_->Cast<duckdb::BoundColumnRefExpression>().binding; }

  bool operator==(const Term& other) const;

 private:
  std::shared_ptr<const Expression> expression_;
};

using Terms = std::vector<Term>;

Terms terms_of(const duckdb::vector<ExpressionPtr>& expressions);
Terms operator+(Terms first, const Terms& second);
inline bool contains(const Terms& terms, const Term& term) { return std::ranges::find(terms, term) != terms.end(); }
inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}
/// Adds `term` to `terms` unless it is there, and returns its position.
std::size_t add_term(const Term& term, Terms& terms);
/// The columns that the terms use, each once.
Terms columns_in(const Terms& terms);
Terms intersection(const Terms& terms, const Terms& others);
Types types_of(const Terms& terms);
std::string describe(const Terms& terms, const char* separator = ", ");

/// Replaces each column by its position among `columns`.
ExpressionPtr resolve(const Term& term, const Terms& columns);

inline Term null_of(const LogicalType& type) { return duckdb::Value(type); }
inline Term boolean(bool value) { return duckdb::Value::BOOLEAN(value); }
inline Term bigint(std::int64_t value) { return duckdb::Value::BIGINT(value); }
Term compare(ExpressionType comparison, const Term& left, const Term& right);
Term is_null(const Term& term);
Term is_not_null(const Term& term);
Term all_of(const Terms& terms);
Term any_of(const Terms& terms);
Term if_then(const Term& condition, const Term& then, const Term& otherwise);
/// Gives NULL where the term fails.
Term null_on_error(const Term& term);
Term cast_to(ClientContext& context, const Term& term, const LogicalType& type);
Term call(ClientContext& context, const std::string& function, const Terms& arguments);

/// Applies the collation of the term's type, so that equal values have equal keys.
Term collated(ClientContext& context, const Term& term);
/// A value whose encoding sorts as the ORDER BY does.
Term sort_key(ClientContext& context, const duckdb::vector<duckdb::BoundOrderByNode>& orders);
/// The same for one value, with NULLs last.
Term sort_key(ClientContext& context, const Term& term, bool ascending);

}  // namespace lakelet

// Puts a plan together from its simple operators. The other files here build joins, aggregates and windows from these.
#pragma once

#include "plan/plan.h"
#include "plan/term.h"

namespace lakelet {

/// Names what stands in the way of an incremental plan, such as "AT (TIMESTAMP => ...)".
struct NoDeltaRule : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A node, and what its columns are called.
struct Rows {
  Node node;
  Terms columns;
};

/// Rows that can be used several times.
struct SharedRows {
  std::size_t shared = 0;
  Terms columns;

  Rows use() const;
};

/// The columns of the input of an operator with a key: first the key's, which are stored as SQL compares them.
class KeyedColumns {
 public:
  explicit KeyedColumns(Terms key, const Terms& others = {});

  /// Where its exact value is, after adding it if need be. A key serves if its encoding keeps every bit.
  std::size_t add(const Term& term);
  const Terms& terms() const { return terms_; }
  bool is_exact(std::size_t position) const;

 private:
  Terms terms_;
  std::size_t key_size_;
};

struct Aggregation {
  AggregateFunction function;
  Term argument;
  LogicalType type;
};

inline Aggregation count_of(const Term& argument) { return {AggregateFunction::count, argument, LogicalType::BIGINT}; }

class Builder {
 public:
  explicit Builder(duckdb::ClientContext& context) : context_(context) {}

  duckdb::ClientContext& context() { return context_; }
  Plan finish(Rows rows);

  /// A column that no other has the binding of. It is named after what it holds.
  Term fresh(const Term& like);
  Terms fresh(const Terms& like);
  /// For a leaf or an operator of a subplan.
  std::size_t fresh_table_index() { return next_table_index_++; }

  /// Stands for an expression of the time, so that no optimizer folds today's into the plan.
  ExpressionPtr hide_time(ExpressionPtr expression);
  /// With each such expression put back.
  ExpressionPtr show_time(const Term& term) const;
  /// The one row that holds the values of `terms`, which depend on the time alone.
  Rows clock(const Terms& terms);

  /// Makes a node, and numbers the indexes that it keeps.
  Rows make(Operation operation, std::vector<Rows> inputs, Terms columns, std::string detail = "");
  Rows make(Operation operation, Rows input, Terms columns, std::string detail = "");
  Rows make(Operation operation, Rows left, Rows right, Terms columns, std::string detail);

  /// `values` as the columns `names`.
  Rows project(Rows input, Terms values, Terms names);
  Rows keep(Rows input, const Terms& columns) { return project(std::move(input), columns, columns); }
  /// A plain column keeps its name wherever its exact value is.
  Rows project_keyed(Rows input, const KeyedColumns& keyed);
  Rows filter(Rows input, const Terms& predicates);
  /// The inputs have the same types; the columns are named as the first's.
  Rows union_all(std::vector<Rows> inputs);

  SharedRows share(Rows rows);
  /// For rows whose uses come before their definition.
  std::size_t reserve_shared();
  Node& shared(std::size_t number) { return plan_.shared[number]; }

  /// The columns are new: the groups, then the results.
  Rows group(Rows input, const Terms& groups, const std::vector<Aggregation>& calls = {}, bool identical = false);
  /// The first rows of each group by `order`, with at least the columns `needed`. `top` has the limit.
  Rows top(Rows input, const Terms& groups, const Term& order, const Terms& needed, TopNode top);

 private:
  /// Joins the clock to `input`, and makes `terms` use its columns.
  Rows add_clock(Rows input, Terms& terms);

  duckdb::ClientContext& context_;
  Plan plan_;
  Terms hidden_times_;
  /// Far above any of DuckDB's.
  std::size_t next_table_index_ = std::size_t{1} << 30;
};

}  // namespace lakelet

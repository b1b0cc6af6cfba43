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

/// Collects the input columns of an operator with a key. The key's come first, and are stored as SQL compares them.
class KeyedColumns {
 public:
  explicit KeyedColumns(Terms key, const Terms& others = {});

  /// Returns the position of the term's exact value from `first` on, and adds it if need be. A key serves if it keeps
  /// every bit.
  std::size_t add(const Term& term, std::size_t first = 0);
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

Total total_of(const Aggregation& call);

inline Aggregation count_of(const Term& argument) { return {AggregateFunction::count, argument, LogicalType::BIGINT}; }

class Builder {
 public:
  explicit Builder(ClientContext& context) : context_(context) {}

  ClientContext& context() { return context_; }
  Plan finish(Rows rows);

  /// Makes a new column, with a binding of its own, and with the type and the name of `like`.
  Term fresh(const Term& like);
  Terms fresh(const Terms& like);
  /// Makes a new table index, for a leaf or an operator of a subplan.
  std::size_t fresh_table_index() { return next_table_index_++; }

  /// Returns a placeholder for an expression of the time, so that no optimizer folds today's into the plan.
  ExpressionPtr hide_time(ExpressionPtr expression);
  /// Undoes `hide_time` throughout the term.
  ExpressionPtr show_time(const Term& term) const;
  /// The one row that holds the values of `terms`, which depend on the time alone.
  Rows clock(const Terms& terms);
  /// If `terms` use the time, joins the clock to `input`, and makes them use its columns.
  Rows add_clock(Rows input, Terms& terms);

  /// Makes a node, and numbers the indexes that it keeps.
  Rows make(Operation operation, std::vector<Rows> inputs, Terms columns, std::string detail = "");
  Rows make(Operation operation, Rows input, Terms columns, std::string detail = "");
  Rows make(Operation operation, Rows left, Rows right, Terms columns, std::string detail);

  /// Computes `values`, as the columns `names`.
  Rows project(Rows input, Terms values, Terms names);
  Rows keep(Rows input, const Terms& columns) { return project(std::move(input), columns, columns); }
  /// Projects to the terms of `keyed`. A plain column keeps its name wherever its exact value is.
  Rows project_keyed(Rows input, const KeyedColumns& keyed);
  Rows filter(Rows input, const Terms& predicates);
  /// The inputs have the same types; the columns are named as the first's.
  Rows union_all(std::vector<Rows> inputs);

  SharedRows share(Rows rows);
  /// Reserves the number of a shared node, for rows whose uses are planned before their definition.
  std::size_t reserve_shared();
  Node& shared(std::size_t number) { return plan_.shared[number]; }

  /// Groups the rows. The columns are new: the groups, then the results.
  Rows group(Rows input, const Terms& groups, const std::vector<Aggregation>& calls = {}, bool identical = false);
  /// The first rows of each group by `order`, with at least the columns `needed`. `top` has the limit.
  Rows top(Rows input, const Terms& groups, const Term& order, const Terms& needed, TopNode top);

 private:
  ClientContext& context_;
  Plan plan_;
  Terms hidden_times_;
  /// Starts far above any table index that DuckDB assigns.
  std::size_t next_table_index_ = std::size_t{1} << 30;
};

}  // namespace lakelet

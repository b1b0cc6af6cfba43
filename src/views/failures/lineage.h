// Finds where the values of a bound plan come from, and widens the plan so that each value travels with the identity
// of its rows.
#pragma once

#include <set>

#include "plan/term.h"
#include "plan/translation/bound_query.h"

namespace lakelet {

/// A set of rows, one of which a value can be traced to.
struct RowPlace {
  enum class Kind : std::uint8_t {
    /// The rows of `relation`.
    table,
    /// The groups of an aggregate.
    group,
    /// Rows that are known only by their values, as those of a recursion or an EXCEPT are.
    values,
    /// The distinct values that a correlated subquery takes from the rows around it.
    outer,
  };

  Kind kind;
  /// The names of the values that tell the rows apart. A table's rows have their ids instead.
  std::vector<std::string> names{};
  Relation relation{};
  /// The number of the correlated subquery, for `Kind::outer`.
  std::size_t subquery = 0;
};

/// The way from a value back to one of its rows.
struct Trail {
  std::shared_ptr<const RowPlace> place;
  /// The first is NULL if the value has no such row, as after an outer join, and is the id of a table's row. The others
  /// are the values that `place` names.
  Terms identity;
  /// The table's fields that the value is computed from.
  FieldIds fields{};
  /// Whether a window lies on the way, so that the value may come from a neighbour of the row.
  bool is_windowed = false;
};

struct Lineage {
  std::vector<Trail> trails{};
  /// The lake's columns that the value is computed from, each as the names of its relation and its field.
  std::set<std::pair<std::string, std::string>> columns{};

  void add(const Lineage& other);
};

/// The place of an expression in a query.
struct ExpressionSite {
  /// What a message calls it, such as "column days".
  std::string label;
  /// Whether it selects rows. AND and OR then skip the operands that they do not need.
  bool is_condition = false;
};

using OperatorSlot = duckdb::unique_ptr<LogicalOperator>;

struct TraceHooks {
  /// Is given each expression that an operator computes, with aggregates and windows whole. It may replace that.
  std::function<void(ExpressionPtr&, const ExpressionSite&)> at_expression{};
  /// Is given each correlated subquery's number, the rows around it, and the columns that it takes from them.
  std::function<void(std::size_t, OperatorSlot&, const Terms&)> at_subquery{};
  /// Is given each aggregate, with what a message calls its expressions. It may put a filter above it.
  std::function<void(OperatorSlot&, const std::vector<std::string>&)> at_aggregate{};
  /// Is given what a message calls each correlated subquery that must have at most one row.
  std::function<void(const std::string&)> at_single_join{};
  /// A version that has only some of its table's rows. `at_expression` then gets only the expressions whose rows the
  /// whole table would give too, and so none above an aggregate of that table.
  TablePtr partial_table{};
};

class RowTracer {
 public:
  /// Changes the query's plan, from which no optimizer may have removed columns. The result's own columns stay first.
  void trace(BoundQuery& query, TraceHooks hooks = {});

  /// Works for the expressions of the traced plan, from the moment at which a hook gets them.
  Lineage lineage_of(const Terms& terms) const;

 private:
  /// How an operator's rows relate to those that it gives without `partial_table`.
  enum class Coverage : std::uint8_t { all, some, different };
  using Binding = std::pair<idx_t, idx_t>;

  struct TracedCte {
    /// The projection that gives its columns, and then the identities.
    idx_t table_index;
    Types types;
    Coverage coverage;
  };

  /// Unless `may_widen`, the operator gets no more columns, since its parent takes them by position.
  Coverage visit(OperatorSlot& slot, bool may_widen);
  Coverage visit_children(LogicalOperator& node, bool may_widen);
  Coverage visit_scan(LogicalOperator& node, bool may_widen);
  Coverage visit_join(LogicalOperator& node, bool may_widen);
  Coverage visit_aggregate(OperatorSlot& slot);
  Coverage visit_union(OperatorSlot& slot, bool may_widen);
  Coverage visit_cte_use(LogicalOperator& node, bool may_widen);
  /// Visits an operator whose rows cannot be followed further than to their values.
  Coverage visit_opaque(LogicalOperator& node);
  /// Visits a projection, a window or an UNNEST, whose expressions are the columns of `table_index`.
  Coverage visit_computed(LogicalOperator& node, idx_t table_index, bool may_widen);
  /// Puts a projection above the operator, so that the identities follow its own columns, and visits that.
  Coverage visit_projected(OperatorSlot& slot, bool may_widen);

  /// Returns what a message calls each expression, and hands the names of the columns down to what they read.
  std::vector<std::string> label(const duckdb::vector<ExpressionPtr>& expressions, idx_t table_index,
                                 const char* unnamed);
  void offer(ExpressionPtr& expression, const ExpressionSite& site, Coverage input) const;
  void carry_identities(LogicalOperator& projection, bool may_widen);
  void start_trails(RowPlace place, const Terms& identity, const Terms& columns);
  /// Adds the lineage of a projection's first `count` columns to those of `to`, whose identities lie `shift` later.
  void copy_lineage(idx_t from, idx_t count, idx_t to, idx_t shift);

  duckdb::Binder* binder_ = nullptr;
  TraceHooks hooks_;
  std::map<Binding, Lineage> lineage_;
  std::map<Binding, std::string> names_;
  std::map<idx_t, TracedCte> ctes_;
  /// The correlated subqueries around the operator that is being visited, innermost last.
  std::vector<std::tuple<std::size_t, Terms, Coverage>> subqueries_;
  std::size_t subquery_count_ = 0;
};

/// Puts a projection of `terms` above the operator.
void project_terms(duckdb::Binder& binder, const Terms& terms, OperatorSlot& slot);
/// Puts a filter above the operator.
void filter_by_term(const Term& condition, OperatorSlot& slot);
/// All the operator's columns, as they are now.
Terms current_columns(LogicalOperator& node);

}  // namespace lakelet

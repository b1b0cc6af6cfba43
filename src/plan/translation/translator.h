// Walks DuckDB's logical plan from the top, telling each operator which of its columns are needed.
// Each translator*.cpp has a family of operators.
#pragma once

#include <duckdb/planner/operator/list.hpp>

#include "catalog/snapshot.h"
#include "plan/translation/joins.h"
#include "plan/translation/stable_order.h"

namespace lakelet {

/// All of an operator's columns.
Terms columns_of(LogicalOperator& source);
bool is_join(const LogicalOperator& source);
/// Whether the operator's rows come in the order of an ORDER BY.
bool has_order_by(const LogicalOperator& source);
/// Whether a window numbers the rows of a table function WITH ORDINALITY, in the order in which that gives them.
bool is_ordinality(const LogicalOperator& window);
/// The call in whose order a window operator gives its rows. Null if none has an ORDER BY.
const duckdb::BoundWindowExpression* last_sorting_call(const LogicalOperator& window);
/// Whether the query says which side's order comes first in a join's rows. Otherwise the optimizer picks the sides.
bool has_leading_side(const LogicalOperator& join);

class Translator {
 public:
  Translator(Builder& builder, std::vector<ViewInput>& inputs) : builder_(builder), inputs_(inputs) {}

  /// Translates `source`, which stays as it is. The result has at least the columns `needed`, which must be distinct.
  Rows translate(LogicalOperator& source, const Terms& needed);

  const std::string& unordered_construct() const { return unordered_construct_; }

  /// Whether `source` reads no table and no time.
  static bool is_constant(LogicalOperator& source);

 private:
  struct Cte {
    LogicalOperator* definition = nullptr;
    std::size_t shared = 0;
    /// The numbers of the columns that its uses need, in the order in which they first asked. The one after its last
    /// column stands for its `order_key`.
    std::vector<std::size_t> columns{};
  };

  struct RowOrder {
    Orders orders{};
    bool has_ties = true;
    /// Whether DuckDB may follow an order that `orders` does not capture, such as the rounds of a recursion.
    bool is_unclear = false;
  };

  /// Translates `source` with just the columns that `terms` use.
  Rows input(LogicalOperator& source, const Terms& terms) { return translate(source, columns_in(terms)); }
  /// The columns of `source` that stand where `names` do in their own operator, under those names.
  Rows by_position(LogicalOperator& source, const Terms& names);

  /// The order of the rows of `source`, as far as they have one. Its columns may be from further down, and `translate`
  /// passes those on. Unless an ORDER BY gives it, `construct` is noted as unordered.
  Orders inherited_order(LogicalOperator& source, const std::string& construct);
  /// The order for a list and the calls beside it: that of the rows of `source`, and then `stable`. Only if the first
  /// is unclear, `construct` is noted as unordered.
  Orders settled_order(LogicalOperator& source, const Orders& stable, const std::string& construct);
  /// The `stable_order` of those calls of an aggregate or a window operator that are `needed`.
  std::optional<Orders> stable_order_of(LogicalOperator& source, idx_t table_index, const Terms& needed);
  RowOrder order_of(LogicalOperator& source);
  RowOrder order_of_window(LogicalOperator& source);
  RowOrder order_of_join(LogicalOperator& source);
  /// A BLOB that sorts by `part`, and then in the order of `source`.
  Term order_key(LogicalOperator& source, std::int64_t part);
  /// Returns all the operator's positions (see `positions_`) if any is needed, and otherwise none.
  Terms positions_in(const LogicalOperator& source, const Terms& needed) const;
  /// Whether `column` is a column or a position of `source`, or of anything below that.
  bool comes_from(const Term& column, LogicalOperator& source) const;

  /// Notes that the plan reads these fields of an input.
  ScanNode read_changes(const Relation& relation, const FieldIds& fields);
  Rows scan(duckdb::LogicalGet& source, const Terms& needed);
  Rows filter(LogicalOperator& source, const Terms& needed);
  Rows project(duckdb::LogicalProjection& source, const Terms& needed);
  Rows values(duckdb::LogicalExpressionGet& source, const Terms& needed);
  /// `then` and `filters` are what a filter above requires, as JoinRule has them.
  Rows join(LogicalOperator& source, const Terms& needed, const std::optional<JoinCondition>& then = std::nullopt,
            const Terms& filters = {});
  Rows aggregate(duckdb::LogicalAggregate& source, const Terms& needed);
  /// With a `top`, the first of `needed` is a ranking, and only its first rows are wanted.
  Rows window(duckdb::LogicalWindow& source, const Terms& needed, const std::optional<TopNode>& top);
  Rows limit(duckdb::LogicalLimit& source, const Terms& needed);
  Rows distinct(duckdb::LogicalDistinct& source, const Terms& needed);
  Rows ordered_union(duckdb::LogicalSetOperation& source, Terms needed, const Term& position);
  Rows set_operation(duckdb::LogicalSetOperation& source, const Terms& needed);
  Rows define_cte(duckdb::LogicalMaterializedCTE& source, const Terms& needed);
  Rows use_cte(duckdb::LogicalCTERef& source, const Terms& needed);
  Rows recursive_cte(duckdb::LogicalRecursiveCTE& source);

  Rows unnest(duckdb::LogicalUnnest& source, const Terms& needed);
  /// Translates a table function with an input, if its positions or any further columns of that input are needed.
  Rows numbered_function(duckdb::LogicalGet& source, const Terms& needed);
  Rows numbered_constant(LogicalOperator& source, const Term& position);
  /// Has DuckDB run an operator on each changed row. It has at most one input, whose columns it takes by position.
  Rows row_by_row(LogicalOperator& source);
  /// Translates a LIMIT or an OFFSET that is not a constant number of rows.
  Rows recompute_limit(duckdb::LogicalLimit& source, const Term& order, const Terms& needed);
  Rows positional_join(LogicalOperator& source);
  Rows compute_once(LogicalOperator& source);
  /// The last resort: DuckDB recomputes the whole of `source` when any table under it changes, or the time it uses.
  Rows recompute(LogicalOperator& source);

  Builder& builder_;
  std::vector<ViewInput>& inputs_;
  std::map<idx_t, Cte> ctes_;
  /// The columns that are added to an operator to hold the order of its rows.
  std::map<const LogicalOperator*, Terms> positions_;
  /// The distinct outer rows of each correlated subquery that is being translated, innermost last.
  std::vector<SharedRows> outer_rows_;
  /// The recursive CTE whose step is being translated.
  std::optional<idx_t> recursion_;
  std::string unordered_construct_;
};

}  // namespace lakelet

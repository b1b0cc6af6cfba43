// The operators of a logical plan that are left to DuckDB, on rows that an operator of ours hands it.
#include <duckdb/planner/expression_iterator.hpp>

#include "plan/stored_plan.h"
#include "plan/translation/subplans.h"
#include "plan/translation/translator.h"
#include "query/catalog/lake_table.h"

namespace lakelet {
namespace {

using Kind = duckdb::LogicalOperatorType;

/// Puts other operators or expressions into a plan for as long as it lives.
template <class Pointer>
class Substitutions {
 public:
  Substitutions() = default;
  Substitutions(const Substitutions&) = delete;
  Substitutions& operator=(const Substitutions&) = delete;
  ~Substitutions() {
    for (auto& [slot, original] : originals_) *slot = std::move(original);
  }

  void replace(Pointer& slot, Pointer by) { originals_.emplace_back(&slot, std::exchange(slot, std::move(by))); }

 private:
  std::vector<std::pair<Pointer*, Pointer>> originals_;
};

/// What a part of a plan takes from outside itself.
struct Needs {
  std::vector<OperatorPtr*> leaves;
  /// The expressions that use the time.
  std::vector<ExpressionPtr*> timed;
};

bool is_outside(const LogicalOperator& leaf, const std::set<idx_t>& own_ctes, bool correlated) {
  return (leaf.type == Kind::LOGICAL_GET && LakeTable::of(leaf.Cast<duckdb::LogicalGet>()) != nullptr) ||
         (leaf.type == Kind::LOGICAL_CTE_REF && !own_ctes.contains(leaf.Cast<duckdb::LogicalCTERef>().cte_index)) ||
         (leaf.type == Kind::LOGICAL_DELIM_GET && !correlated);
}

void find_needs(LogicalOperator& parent, std::set<idx_t> own_ctes, bool correlated, Needs& needs) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(parent, [&](ExpressionPtr* expression) {
    if ((*expression)->HasParameter()) needs.timed.push_back(expression);
  });
  if (parent.type == Kind::LOGICAL_RECURSIVE_CTE || parent.type == Kind::LOGICAL_MATERIALIZED_CTE) {
    own_ctes.insert(parent.Cast<duckdb::LogicalCTE>().table_index);
  }
  for (OperatorPtr& child : parent.children) {
    const bool inside = correlated || (parent.type == Kind::LOGICAL_DELIM_JOIN && child == parent.children[1]);
    if (is_outside(*child, own_ctes, inside)) {
      needs.leaves.push_back(&child);
    } else {
      find_needs(*child, own_ctes, inside, needs);
    }
  }
}

Needs needs_of(LogicalOperator& source) {
  Needs needs;
  find_needs(source, {}, false, needs);
  return needs;
}

duckdb::BoundLimitNode with_value_in(duckdb::BoundLimitNode& limit, KeyedColumns& keyed) {
  using duckdb::BoundLimitNode;
  using enum duckdb::LimitNodeType;
  if (limit.Type() == UNSET) return {};
  if (limit.Type() == CONSTANT_VALUE) return {CONSTANT_VALUE, limit.GetConstantValue(), -1, nullptr};
  if (limit.Type() == CONSTANT_PERCENTAGE) return BoundLimitNode::ConstantPercentage(limit.GetConstantPercentage());
  const Term value = *limit.GetExpression();
  return {limit.Type(), 0, -1, column_at(keyed.add(value), value.type())};
}

std::string name_of(LogicalOperator& source) {
  if (source.type == Kind::LOGICAL_GET) return source.Cast<duckdb::LogicalGet>().function.name + "()";
  if (source.type == Kind::LOGICAL_RECURSIVE_CTE) return "recursive " + source.Cast<duckdb::LogicalCTE>().ctename;
  return source.GetName();
}

}  // namespace

Rows Translator::row_by_row(LogicalOperator& source) {
  const Terms columns = columns_of(source);
  std::vector<Rows> inputs;
  std::vector<std::size_t> leaves;
  Substitutions<OperatorPtr> substitutions;
  for (OperatorPtr& child : source.children) {
    const Terms all = columns_of(*child);
    inputs.push_back(builder_.keep(translate(*child, all), all));
    substitutions.replace(child, make_leaf(leaves.emplace_back(builder_.fresh_table_index()), types_of(all)));
  }
  return builder_.make(RowwiseNode{write_subplan(builder_.context(), source, leaves)}, std::move(inputs), columns,
                       name_of(source));
}

Rows Translator::recompute_limit(duckdb::LogicalLimit& source, const Term& order, const Terms& needed) {
  KeyedColumns keyed({}, needed);
  duckdb::vector<duckdb::BoundOrderByNode> orders;
  orders.emplace_back(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST,
                      column_at(keyed.add(order), order.type()));
  duckdb::BoundLimitNode count = with_value_in(source.limit_val, keyed);
  duckdb::BoundLimitNode offset = with_value_in(source.offset_val, keyed);
  OperatorPtr root = stack(make_uniq<duckdb::LogicalLimit>(std::move(count), std::move(offset)),
                           make_uniq<duckdb::LogicalOrder>(std::move(orders)));
  RegroupNode node{0, finish_subplan(builder_, std::move(root), types_of(keyed.terms()))};
  Rows rows = builder_.project_keyed(input(*source.children[0], keyed.terms()), keyed);
  const Terms columns = rows.columns;
  return builder_.make(std::move(node), std::move(rows), columns, name_of(source));
}

Rows Translator::positional_join(LogicalOperator& source) {
  const std::function<bool(LogicalOperator&)> has_order = [&](LogicalOperator& side) {
    if (side.type == Kind::LOGICAL_POSITIONAL_JOIN) return has_order(*side.children[0]) && has_order(*side.children[1]);
    return is_constant(side) || has_order_by(side);
  };
  if (!has_order(source)) throw NoDeltaRule("a POSITIONAL JOIN of rows without ORDER BY");
  return recompute(source);
}

bool Translator::is_constant(LogicalOperator& source) {
  const Needs needs = needs_of(source);
  return !is_outside(source, {}, false) && needs.leaves.empty() && needs.timed.empty();
}

Rows Translator::compute_once(LogicalOperator& source) {
  return builder_.make(RowwiseNode{write_subplan(builder_.context(), source, {})}, std::vector<Rows>(),
                       columns_of(source), name_of(source));
}

Rows Translator::numbered_constant(LogicalOperator& source, const Term& position) {
  auto number =
      make_uniq<duckdb::BoundWindowExpression>(ExpressionType::WINDOW_ROW_NUMBER, position.type(), nullptr, nullptr);
  number->start = duckdb::WindowBoundary::UNBOUNDED_PRECEDING;
  number->end = duckdb::WindowBoundary::CURRENT_ROW_ROWS;
  OperatorPtr root = make_uniq<duckdb::LogicalWindow>(builder_.fresh_table_index());
  root->expressions.push_back(std::move(number));
  root = stack(std::move(root), source.Copy(builder_.context()));
  return builder_.make(RowwiseNode{write_subplan(builder_.context(), *root, {})}, std::vector<Rows>(),
                       columns_of(source) + Terms{position}, name_of(source));
}

Rows Translator::recompute(LogicalOperator& source) {
  const Needs needs = needs_of(source);
  std::vector<Rows> inputs;
  std::vector<std::size_t> leaves;
  Substitutions<OperatorPtr> operators;
  for (OperatorPtr* slot : needs.leaves) {
    // A leaf with the same table index has the same bindings.
    const Terms all = columns_of(**slot);
    inputs.push_back(builder_.keep(translate(**slot, all), all));
    operators.replace(*slot, make_leaf(leaves.emplace_back(all.at(0).binding().table_index), types_of(all)));
  }
  Substitutions<ExpressionPtr> expressions;
  Terms times;
  for (ExpressionPtr* slot : needs.timed) {
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundParameterExpression>(
        **slot, [&](const Expression& time) { add_term(time, times); });
    expressions.replace(*slot, builder_.show_time(**slot));
  }
  if (!times.empty()) {
    // The subplan asks for the time itself. No leaf reads this input, which only says when that has moved.
    inputs.push_back(builder_.clock(times));
    leaves.push_back(builder_.fresh_table_index());
  }
  return builder_.make(RegroupNode{0, write_subplan(builder_.context(), source, leaves)}, std::move(inputs),
                       columns_of(source), name_of(source));
}

}  // namespace lakelet

// Walks a plan. A LIMIT and a DISTINCT ON become filters on a row number, so that one rule covers their ties.
#include "views/ties/rules.h"

#include <duckdb/planner/operator/list.hpp>

#include "plan/retirement/time_functions.h"
#include "plan/translation/translator.h"
#include "views/ties/given_orders.h"

namespace lakelet {
namespace {

using Kind = duckdb::LogicalOperatorType;

/// The column that the condition limits from above, if it is true for a row number's lower values too; else null.
const Expression* bounded_column(const Expression& condition) {
  if (condition.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COMPARISON) return nullptr;
  const auto& comparison = condition.Cast<duckdb::BoundComparisonExpression>();
  const duckdb::Value* limit = constant_in(*comparison.right);
  if (limit == nullptr || limit->type() != LogicalType::BIGINT || !Term(*comparison.left).is_column()) return nullptr;
  const ExpressionType kind = condition.GetExpressionType();
  const bool is_bound = kind == ExpressionType::COMPARE_LESSTHAN || kind == ExpressionType::COMPARE_LESSTHANOREQUALTO ||
                        (kind == ExpressionType::COMPARE_EQUAL && limit->GetValue<std::int64_t>() == 1);
  return is_bound ? comparison.left.get() : nullptr;
}

void filter(Answers& rows, const Expression& condition) {
  const Expression* column = bounded_column(condition);
  const Cell tested = rows.evaluate(column != nullptr ? *column : condition);
  rows.keep_if(column != nullptr ? either({is_open(tested), rows.value_of(condition)})
                                 : either({is_doubted(tested), tested.value}));
  rows.is_optional = either({rows.is_optional, is_doubted(tested)});
}

/// Keeps the rows of each partition whose numbers are above `offset`, and at most `last`.
void keep_numbered(Answers& rows, const Terms& partition, const Orders& orders, std::int64_t offset,
                   std::int64_t last) {
  const Cell number = window_answer(row_number_over(partition, orders)->Cast<duckdb::BoundWindowExpression>(), rows);
  const Term name(LogicalType::BIGINT, {rows.analysis->fresh_table_index(), 0});
  rows.cells.push_back(number);
  rows.names.push_back(name);
  filter(rows, *compare(ExpressionType::COMPARE_LESSTHANOREQUALTO, name, bigint(last)));
  if (offset != 0) filter(rows, *compare(ExpressionType::COMPARE_GREATERTHAN, name, bigint(offset)));
  rows.cells.pop_back();
  rows.names.pop_back();
}

Answers distinct_answers(Answers rows) {
  duckdb::LogicalAggregate grouping(0, 0, {});
  for (const Term& name : rows.names) grouping.groups.push_back(name.copy());
  return aggregate_answers(grouping, std::move(rows));
}

/// Puts the operator on top of `rows`, whose columns it passes on.
void put_above(Answers& rows, OperatorPtr source) {
  rows.rebind(*source);
  source->children.clear();
  rows.plan = stack(std::move(source), std::move(rows.plan));
}

bool is_ordered(const LogicalOperator& plan) {
  return plan.type == Kind::LOGICAL_ORDER_BY ||
         (plan.type == Kind::LOGICAL_PROJECTION && is_ordered(*plan.children[0]));
}

class Walk {
 public:
  explicit Walk(TieAnalysis& analysis) : analysis_(analysis) {}

  Answers visit(OperatorPtr source) {
    source->ResolveOperatorTypes();
    Terms names = columns_of(*source);
    Answers rows = apply_rule(std::move(source));
    rows.names = std::move(names);
    return rows;
  }

 private:
  Answers input_of(LogicalOperator& source, std::size_t i = 0) { return visit(std::move(source.children[i])); }

  Answers apply_rule(OperatorPtr source) {
    switch (source->type) {
      case Kind::LOGICAL_PROJECTION:
        return project(*source);
      case Kind::LOGICAL_FILTER: {
        Answers rows = input_of(*source);
        for (const ExpressionPtr& condition : source->expressions) filter(rows, *condition);
        return rows;
      }
      case Kind::LOGICAL_ORDER_BY: {
        Answers rows = input_of(*source);
        put_above(rows, std::move(source));
        return rows;
      }
      case Kind::LOGICAL_WINDOW:
        return window(*source);
      case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY: {
        const bool ignores_order = std::exchange(is_under_pivot_, false);
        return aggregate_answers(source->Cast<duckdb::LogicalAggregate>(), input_of(*source), ignores_order);
      }
      case Kind::LOGICAL_PIVOT:
        // It takes lists of names and values apart again.
        is_under_pivot_ = true;
        return over_certain_rows(std::move(source));
      case Kind::LOGICAL_LIMIT:
        return limit(std::move(source));
      case Kind::LOGICAL_DISTINCT:
        return distinct(source->Cast<duckdb::LogicalDistinct>());
      case Kind::LOGICAL_UNION:
        return unite(std::move(source));
      case Kind::LOGICAL_UNNEST:
        return unnest(std::move(source));
      case Kind::LOGICAL_COMPARISON_JOIN:
      case Kind::LOGICAL_DELIM_JOIN:
      case Kind::LOGICAL_ASOF_JOIN:
      case Kind::LOGICAL_ANY_JOIN:
      case Kind::LOGICAL_CROSS_PRODUCT: {
        Answers left = input_of(*source, 0);
        Answers right = input_of(*source, 1);
        return join_answers(std::move(source), std::move(left), std::move(right));
      }
      case Kind::LOGICAL_MATERIALIZED_CTE:
        return define_cte(std::move(source));
      case Kind::LOGICAL_CTE_REF:
        return use_cte(std::move(source));
      default:
        return over_certain_rows(std::move(source));
    }
  }

  /// Handles a leaf, or an operator without a rule. That runs as it is, provided that no doubt reaches it.
  Answers over_certain_rows(OperatorPtr source) {
    std::vector<Answers> inputs;
    while (inputs.size() < source->children.size()) inputs.push_back(input_of(*source, inputs.size()));
    return over_certain_rows(std::move(source), std::move(inputs));
  }

  Answers over_certain_rows(OperatorPtr source, std::vector<Answers> inputs) {
    Answers all{&analysis_, nullptr};
    source->children.clear();
    for (Answers& rows : inputs) {
      Terms doubts{std::exchange(rows.is_optional, boolean(false))};
      for (Cell& cell : rows.cells) doubts.push_back(is_doubted(std::exchange(cell, {cell.value})));
      rows.give_up_if(either(doubts));
      rows.project();
      all.names = all.names + rows.names;
      all.cells.insert(all.cells.end(), rows.cells.begin(), rows.cells.end());
      source->children.push_back(std::move(rows.plan));
    }
    all.rebind(*source);
    source->ResolveOperatorTypes();
    Answers result{&analysis_, std::move(source)};
    for (const Term& column : columns_of(*result.plan)) result.cells.push_back({column});
    return result;
  }

  Answers project(LogicalOperator& source) {
    Answers rows = input_of(source);
    std::vector<Cell> cells;
    for (const ExpressionPtr& expression : source.expressions) cells.push_back(rows.evaluate(*expression));
    rows.cells = std::move(cells);
    rows.project();
    return rows;
  }

  Answers window(LogicalOperator& source) {
    Answers rows = input_of(source);
    for (const ExpressionPtr& call : source.expressions) {
      const Cell result = numbers_places(*call) ? Cell{rows.add_window(*call)}
                                                : window_answer(call->Cast<duckdb::BoundWindowExpression>(), rows);
      rows.cells.push_back(result);
    }
    rows.project();
    return rows;
  }

  Answers limit(OperatorPtr source) {
    using enum duckdb::LimitNodeType;
    const auto& limit = source->Cast<duckdb::LogicalLimit>();
    const auto is_constant = [](const auto& part) { return part.Type() == UNSET || part.Type() == CONSTANT_VALUE; };
    const bool has_constant_bounds = is_constant(limit.limit_val) && is_constant(limit.offset_val);
    OperatorPtr& child = source->children[0];
    if (has_constant_bounds && child->type == Kind::LOGICAL_PROJECTION && is_ordered(*child)) {
      // Only below the projection can the limit see the keys of the order.
      OperatorPtr projection = std::exchange(child, std::move(child->children[0]));
      projection->children[0] = std::move(source);
      return apply_rule(std::move(projection));
    }
    OperatorPtr order = child->type == Kind::LOGICAL_ORDER_BY ? std::move(child) : nullptr;
    Answers rows = input_of(order ? *order : *source);
    const Orders no_orders;
    const Orders& orders = order ? order->Cast<duckdb::LogicalOrder>().orders : no_orders;
    if (has_constant_bounds) {
      // DuckDB allows neither number to reach 2^62.
      const auto number = [](const duckdb::BoundLimitNode& part, std::int64_t otherwise) {
        return part.Type() == UNSET ? otherwise : static_cast<std::int64_t>(part.GetConstantValue());
      };
      const std::int64_t offset = number(limit.offset_val, 0);
      keep_numbered(rows, {}, orders, offset, offset + number(limit.limit_val, INT64_MAX - offset));
      return rows;
    }
    Terms keys;
    for (const duckdb::BoundOrderByNode& key : orders) keys.push_back(rows.value_of(*key.expression));
    rows.give_up_if(Peers(rows, keys).is_tied());
    if (order) put_above(rows, std::move(order));
    std::vector<Answers> inputs;
    inputs.push_back(std::move(rows));
    return over_certain_rows(std::move(source), std::move(inputs));
  }

  Answers distinct(duckdb::LogicalDistinct& source) {
    Answers rows = input_of(source);
    const Terms targets = terms_of(source.distinct_targets);
    if (targets == rows.names) return distinct_answers(std::move(rows));
    const Orders no_orders;
    keep_numbered(rows, targets, source.order_by ? source.order_by->orders : no_orders, 0, 1);
    return rows;
  }

  Answers unite(OperatorPtr source) {
    auto& operation = source->Cast<duckdb::LogicalSetOperation>();
    const Terms names = columns_of(operation);
    std::vector<Answers> parts;
    std::vector<bool> used(2 * names.size() + 1);
    while (parts.size() < operation.children.size()) {
      parts.push_back(input_of(operation, parts.size()));
      const std::vector<bool> own = parts.back().used_slots();
      for (std::size_t i = 0; i < used.size(); ++i) used[i] = used[i] || own[i];
    }
    operation.children.clear();
    for (Answers& part : parts) {
      part.project(used);
      operation.children.push_back(std::move(part.plan));
    }
    operation.column_count = static_cast<idx_t>(std::ranges::count(used, true));
    const bool keeps_copies = std::exchange(operation.setop_all, true);
    Answers rows{&analysis_, std::move(source), names};
    rows.read_slots(used);
    return keeps_copies ? std::move(rows) : distinct_answers(std::move(rows));
  }

  Answers unnest(OperatorPtr source) {
    Answers rows = input_of(*source);
    const idx_t index = source->Cast<duckdb::LogicalUnnest>().unnest_index;
    for (idx_t i = 0; i < source->expressions.size(); ++i) {
      const Expression& list = *source->expressions[i]->Cast<duckdb::BoundUnnestExpression>().child;
      // A shuffled list gives the same rows, unless its items are paired with those of another.
      rows.give_up_if(source->expressions.size() == 1 ? rows.is_more_than_shuffled(list) : rows.depends_on_doubt(list));
      rows.cells.push_back({Term(source->expressions[i]->return_type, {index, i})});
    }
    put_above(rows, std::move(source));
    return rows;
  }

  Answers define_cte(OperatorPtr source) {
    auto& cte = source->Cast<duckdb::LogicalCTE>();
    Answers definition = input_of(cte, 0);
    const std::vector<bool> used = definition.used_slots();
    definition.project(used);
    ctes_[cte.table_index] = {used, definition.plan->types};
    cte.column_count = definition.plan->types.size();
    cte.children[0] = std::move(definition.plan);
    Answers rows = input_of(cte, 1);
    cte.children[1] = std::exchange(rows.plan, std::move(source));
    return rows;
  }

  Answers use_cte(OperatorPtr source) {
    auto& reference = source->Cast<duckdb::LogicalCTERef>();
    const auto cte = ctes_.find(reference.cte_index);
    if (cte == ctes_.end()) return over_certain_rows(std::move(source));
    reference.chunk_types = cte->second.types;
    reference.bound_columns.resize(reference.chunk_types.size());
    Answers rows{&analysis_, std::move(source)};
    rows.read_slots(cte->second.used_slots);
    return rows;
  }

  struct Cte {
    std::vector<bool> used_slots;
    Types types;
  };

  TieAnalysis& analysis_;
  /// The CTEs that are not recursive, by table index.
  std::map<idx_t, Cte> ctes_;
  bool is_under_pivot_ = false;
};

}  // namespace

Answers possible_answers(TieAnalysis& analysis, OperatorPtr plan) { return Walk(analysis).visit(std::move(plan)); }

}  // namespace lakelet

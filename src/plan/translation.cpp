#include "plan/translation.h"

#include <duckdb/optimizer/cte_inlining.hpp>
#include <duckdb/optimizer/filter_pullup.hpp>
#include <duckdb/optimizer/filter_pushdown.hpp>
#include <duckdb/optimizer/join_order/join_order_optimizer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/list.hpp>

#include "columnar/row_encoder.h"
#include "plan/columns.h"
#include "plan/delta_rules.h"
#include "query/lake_table.h"

namespace lakelet {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::ColumnBinding;
using duckdb::LogicalOperator;
using Kind = duckdb::LogicalOperatorType;

// An allow-list. DuckDB's other optimizers bake today's data into a plan, or reshape it in ways that cost state. They
// are called directly because the setting that turns them off would reach users' queries too.
void optimize(duckdb::ClientContext& context, BoundQuery& query) {
  duckdb::Optimizer optimizer(*query.binder, context);
  auto& plan = query.plan;
  optimizer.rewriter.VisitOperator(*plan);
  plan = duckdb::CTEInlining(optimizer).Optimize(std::move(plan));
  plan = duckdb::FilterPullup().Rewrite(std::move(plan));
  plan = duckdb::FilterPushdown(optimizer).Rewrite(std::move(plan));
  plan = duckdb::JoinOrderOptimizer(context).Optimize(std::move(plan));
  plan->ResolveOperatorTypes();
}

Expressions copy_of(const duckdb::vector<ExpressionPtr>& expressions) {
  Expressions copies;
  for (const ExpressionPtr& expression : expressions) copies.push_back(expression->Copy());
  return copies;
}

ExpressionPtr column_at(LogicalOperator& source, idx_t position) {
  return duckdb::make_uniq<BoundColumnRefExpression>(source.types[position], source.GetColumnBindings()[position]);
}

/// It leaves DuckDB's plan as it is, so that a CTE can be translated once for each use.
class Translator {
 public:
  explicit Translator(std::vector<ViewInput>& inputs) : inputs_(inputs) {}

  std::size_t state_count() const { return state_count_; }

  /// A node that gives just these expressions over the rows of `source`.
  Node compute(LogicalOperator& source, Expressions expressions) {
    Bindings needed;
    for (const ExpressionPtr& expression : expressions) add_bindings(*expression, needed);
    return project(translate(source, needed), std::move(expressions));
  }

 private:
  /// A node that has at least the needed columns.
  BoundNode translate(LogicalOperator& source, const Bindings& needed) {
    require_delta_rule(source);
    switch (source.type) {
      case Kind::LOGICAL_GET:
        return scan(source.Cast<duckdb::LogicalGet>(), needed);
      case Kind::LOGICAL_FILTER:
        return filtered(needed, copy_of(source.expressions),
                        [&](const Bindings& all) { return translate(*source.children[0], all); });
      case Kind::LOGICAL_PROJECTION:
        return pick(*source.children[0], needed, [&](idx_t column) { return source.expressions[column]->Copy(); });
      case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY:
        return aggregate(source.Cast<duckdb::LogicalAggregate>(), needed);
      case Kind::LOGICAL_COMPARISON_JOIN:
      case Kind::LOGICAL_ANY_JOIN:
      case Kind::LOGICAL_CROSS_PRODUCT:
        return join(source, needed);
      case Kind::LOGICAL_UNION:
        return union_of(source.children.size(), needed,
                        [&](idx_t i) { return by_position(*source.children[i], needed); });
      case Kind::LOGICAL_EXPRESSION_GET: {
        const auto& rows = source.Cast<duckdb::LogicalExpressionGet>().expressions;
        return union_of(rows.size(), needed, [&](idx_t row) {
          return pick(*source.children[0], needed, [&](idx_t column) { return rows[row][column]->Copy(); });
        });
      }
      case Kind::LOGICAL_MATERIALIZED_CTE:
        ctes_[source.Cast<duckdb::LogicalMaterializedCTE>().table_index] = source.children[0].get();
        return translate(*source.children[1], needed);
      case Kind::LOGICAL_CTE_REF:
        return by_position(*ctes_.at(source.Cast<duckdb::LogicalCTERef>().cte_index), needed);
      case Kind::LOGICAL_DUMMY_SCAN:
        return {{ConstantNode{true}, {}}, {}};
      case Kind::LOGICAL_EMPTY_RESULT:
        return {{ConstantNode{false}, source.types}, source.GetColumnBindings()};
      default:  // ORDER BY: a view has no order of its own.
        return translate(*source.children[0], needed);
    }
  }

  /// Computes each needed column from `source`, given its position.
  template <class Make>
  BoundNode pick(LogicalOperator& source, const Bindings& needed, Make make) {
    Expressions expressions;
    for (const ColumnBinding& binding : needed) expressions.push_back(make(binding.column_index));
    return {compute(source, std::move(expressions)), needed};
  }

  BoundNode by_position(LogicalOperator& source, const Bindings& needed) {
    return pick(source, needed, [&](idx_t column) { return column_at(source, column); });
  }

  template <class Make>
  static BoundNode filtered(Bindings needed, Expressions predicates, Make make_input) {
    for (const ExpressionPtr& predicate : predicates) add_bindings(*predicate, needed);
    return filter(make_input(needed), std::move(predicates));
  }

  template <class Make>
  static BoundNode union_of(idx_t count, const Bindings& needed, Make make_input) {
    Node node{UnionNode{}, {}};
    for (idx_t i = 0; i < count; ++i) node.inputs.push_back(make_input(i).node);
    node.types = node.inputs[0].types;
    return {std::move(node), needed};
  }

  BoundNode scan(const duckdb::LogicalGet& source, const Bindings& needed) {
    const LakeTable& table = *LakeTable::of(source);
    const auto input = std::ranges::find(inputs_, table.relation().table->id, &ViewInput::table_id);
    const auto& columns = source.GetColumnIds();
    Expressions predicates;
    for (const auto& [column, pushed] : source.table_filters.filters) {
      if (pushed->filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) continue;
      const auto position = std::ranges::find(columns, column, &duckdb::ColumnIndex::GetPrimaryIndex) - columns.begin();
      const Field& field = *table.field(column);
      predicates.push_back(pushed->ToExpression(
          BoundColumnRefExpression(field.name, field.type, {source.table_index, static_cast<idx_t>(position)})));
    }
    return filtered(needed, std::move(predicates), [&](const Bindings& all) {
      Fields fields;
      std::vector<std::string> names;
      for (const ColumnBinding& binding : all) {
        const Field& field = fields.emplace_back(*table.field(columns[binding.column_index].GetPrimaryIndex()));
        names.push_back(field.name);
        if (std::ranges::count(input->fields, field.id) == 0) input->fields.push_back(field.id);
      }
      return BoundNode{{ScanNode{static_cast<std::size_t>(input - inputs_.begin()), ids_of(fields)},
                        types_of(fields),
                        {},
                        fmt::format("{}({})", input->name, fmt::join(names, ", "))},
                       all};
    });
  }

  BoundNode aggregate(duckdb::LogicalAggregate& source, const Bindings& needed) {
    AggregateNode operation{source.groups.size(), {}, state_count_++};
    BoundNode result{{UnionNode{}, {}}, {}};
    std::vector<std::string> groups;
    for (const ExpressionPtr& group : source.groups) {
      result.bindings.emplace_back(source.group_index, groups.size());
      result.node.types.push_back(group->return_type);
      groups.push_back(group->ToString());
    }
    Expressions arguments;
    std::vector<std::string> calls;
    for (const ColumnBinding& binding : needed) {
      if (binding.table_index != source.aggregate_index) continue;
      const auto& call = source.expressions[binding.column_index]->Cast<duckdb::BoundAggregateExpression>();
      auto [function, argument] = linear_aggregate(call);
      operation.calls.push_back({function, argument ? add_expression(std::move(argument), arguments) : 0});
      result.bindings.push_back(binding);
      result.node.types.push_back(call.return_type);
      calls.push_back(call.ToString());
    }
    Expressions columns = copy_of(source.groups);
    std::ranges::move(arguments, std::back_inserter(columns));
    result.node.inputs.push_back(compute(*source.children[0], std::move(columns)));
    result.node.operation = std::move(operation);
    result.node.detail =
        fmt::format("{}{}{}", fmt::join(calls, ", "), groups.empty() ? "" : " by ", fmt::join(groups, ", "));
    return result;
  }

  BoundNode join(LogicalOperator& source, const Bindings& needed) {
    JoinNode operation{{}, std::exchange(state_count_, state_count_ + 2)};
    std::array<Expressions, 2> keys;
    Expressions residual;
    std::vector<std::string> texts;
    if (source.type == Kind::LOGICAL_ANY_JOIN)
      residual.push_back(source.Cast<duckdb::LogicalAnyJoin>().condition->Copy());
    if (source.type == Kind::LOGICAL_COMPARISON_JOIN) {
      for (const duckdb::JoinCondition& condition : source.Cast<duckdb::LogicalComparisonJoin>().conditions) {
        auto comparison = duckdb::make_uniq<duckdb::BoundComparisonExpression>(
            condition.comparison, condition.left->Copy(), condition.right->Copy());
        const bool nulls_match = condition.comparison == duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
        if (!nulls_match && condition.comparison != duckdb::ExpressionType::COMPARE_EQUAL) {
          residual.push_back(std::move(comparison));
          continue;
        }
        require_key_type(condition.left->return_type);
        texts.push_back(comparison->ToString());
        operation.nulls_match.push_back(nulls_match);
        keys[0].push_back(std::move(comparison->left));
        keys[1].push_back(std::move(comparison->right));
      }
    }
    return filtered(needed, std::move(residual), [&](const Bindings& all) {
      BoundNode result{{std::move(operation), {}, {}, fmt::to_string(fmt::join(texts, " AND "))}, {}};
      for (idx_t side = 0; side < 2; ++side) add_join_side(*source.children[side], std::move(keys[side]), all, result);
      return result;
    });
  }

  void add_join_side(LogicalOperator& source, Expressions columns, const Bindings& needed, BoundNode& join) {
    // A key that is a plain column also stands for that column, if its encoding as a key keeps every bit.
    for (const ExpressionPtr& key : columns) {
      const bool is_column = key->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF;
      join.bindings.push_back(is_column && has_one_equality(key->return_type)
                                  ? key->Cast<BoundColumnRefExpression>().binding
                                  : ColumnBinding());
    }
    const Bindings available = source.GetColumnBindings();
    for (idx_t i = 0; i < available.size(); ++i) {
      if (!contains(needed, available[i]) || contains(join.bindings, available[i])) continue;
      columns.push_back(column_at(source, i));
      join.bindings.push_back(available[i]);
    }
    const Node& input = join.node.inputs.emplace_back(compute(source, std::move(columns)));
    join.node.types.insert(join.node.types.end(), input.types.begin(), input.types.end());
  }

  std::vector<ViewInput>& inputs_;
  std::map<idx_t, LogicalOperator*> ctes_;
  std::size_t state_count_ = 0;
};

}  // namespace

Plan plan_incrementally(duckdb::ClientContext& context, BoundQuery& query, const Types& types) {
  optimize(context, query);
  Expressions columns;
  for (idx_t i = 0; i < types.size(); ++i) {
    columns.push_back(duckdb::BoundCastExpression::AddCastToType(context, column_at(*query.plan, i), types[i]));
  }
  Translator translator(query.inputs);
  Node root = translator.compute(*query.plan, std::move(columns));
  return {std::move(root), translator.state_count()};
}

std::string join_order(const Node& node) {
  if (const auto* scan = std::get_if<ScanNode>(&node.operation)) return std::to_string(scan->input);
  std::vector<std::string> inputs;
  for (const Node& input : node.inputs) inputs.push_back(join_order(input));
  std::ranges::sort(inputs);
  return inputs.size() == 1 ? inputs[0] : fmt::format("({})", fmt::join(inputs, " "));
}

}  // namespace lakelet

#include "views/ties/given_orders.h"

#include "plan/translation/translator.h"
#include "query/catalog/lake_table.h"
#include "views/ties/rules.h"

namespace lakelet {
namespace {

using Kind = duckdb::LogicalOperatorType;

constexpr const char* places_alias = "__lakelet_places";
constexpr const char* unordered_alias = "__lakelet_unordered";

Orders ascending_by(const Terms& keys) {
  Orders orders;
  append_orders(orders, keys);
  return orders;
}

Term as_unordered_key(const Term& column) { return {column.type(), column.binding(), unordered_alias}; }

/// The same order, for an operator that gives its keys as consecutive columns.
Orders keys_at(const Orders& orders, idx_t table_index, idx_t first_column) {
  Orders moved;
  for (const duckdb::BoundOrderByNode& key : orders) {
    const Term column(key.expression->return_type, {table_index, first_column++}, key.expression->GetAlias());
    moved.emplace_back(key.type, key.null_order, column.copy());
  }
  return moved;
}

Terms order_keys(const Orders& orders) {
  Terms keys;
  for (const duckdb::BoundOrderByNode& key : orders) keys.emplace_back(*key.expression);
  return keys;
}

Terms resolved_columns(LogicalOperator& source) {
  source.ResolveOperatorTypes();
  return columns_of(source);
}

void widen_uses(LogicalOperator& source, idx_t cte, const Types& more) {
  for (const OperatorPtr& child : source.children) widen_uses(*child, cte, more);
  if (source.type != Kind::LOGICAL_CTE_REF || source.Cast<duckdb::LogicalCTERef>().cte_index != cte) return;
  auto& use = source.Cast<duckdb::LogicalCTERef>();
  use.chunk_types.insert(use.chunk_types.end(), more.begin(), more.end());
  use.bound_columns.resize(use.chunk_types.size());
}

class OrderSpeller {
 public:
  OrderSpeller(TieAnalysis& analysis, OpenOrder open_order) : analysis_(analysis), open_order_(open_order) {}

  void visit(LogicalOperator& source) {
    if (source.type == Kind::LOGICAL_MATERIALIZED_CTE) note_cte(source);
    for (const OperatorPtr& child : source.children) visit(*child);
    if (source.type != Kind::LOGICAL_AGGREGATE_AND_GROUP_BY && source.type != Kind::LOGICAL_WINDOW) return;
    const std::optional<Orders> stable = stable_order(analysis_.context, source, terms_of(source.expressions));
    if (!stable || Translator::is_constant(source)) return;
    const bool settles = open_order_ == OpenOrder::settled;
    Orders orders = expose(source.children[0]);
    if (settles) append_orders(orders, *stable);
    for (const ExpressionPtr& expression : source.expressions) {
      const std::optional<UnorderedCall> call = UnorderedCall::of(source, *expression);
      if (!call || (!settles && (call->is_distinct() || !collects_rows(call->function())))) continue;
      Orders own;
      append_orders(own, orders);
      if (call->is_distinct()) {
        call->order_by_value();
      } else {
        call->set_order(std::move(own));
      }
    }
  }

 private:
  struct Cte {
    duckdb::LogicalCTE* source;
    /// Set once the keys are the last columns of its definition and of its uses.
    std::optional<Orders> orders{};
  };

  void note_cte(LogicalOperator& source) {
    auto& cte = source.Cast<duckdb::LogicalCTE>();
    ctes_.try_emplace(cte.table_index, Cte{&cte});
  }

  /// Returns the order of the operator's rows, and makes it give the columns that the order needs, after its own.
  Orders expose(OperatorPtr& slot) {
    LogicalOperator& source = *slot;
    switch (source.type) {
      case Kind::LOGICAL_ORDER_BY: {
        Orders orders;
        append_orders(orders, source.Cast<duckdb::LogicalOrder>().orders);
        return orders;
      }
      case Kind::LOGICAL_FILTER:
      case Kind::LOGICAL_LIMIT:
        return expose(source.children[0]);
      case Kind::LOGICAL_PROJECTION: {
        const Orders orders = expose(source.children[0]);
        const idx_t first = source.expressions.size();
        for (const Term& key : order_keys(orders)) source.expressions.push_back(key.copy());
        return keys_at(orders, source.Cast<duckdb::LogicalProjection>().table_index, first);
      }
      case Kind::LOGICAL_UNNEST:
        return expose_items(source.Cast<duckdb::LogicalUnnest>());
      case Kind::LOGICAL_GET:
        return expose_scan(slot);
      case Kind::LOGICAL_EXPRESSION_GET:
      case Kind::LOGICAL_CHUNK_GET:
        return expose_values(slot);
      case Kind::LOGICAL_UNION:
        return expose_branches(source.Cast<duckdb::LogicalSetOperation>());
      case Kind::LOGICAL_MATERIALIZED_CTE:
        note_cte(source);
        return expose(source.children[1]);
      case Kind::LOGICAL_CTE_REF:
        return expose_cte(source.Cast<duckdb::LogicalCTERef>());
      case Kind::LOGICAL_DUMMY_SCAN:
        return {};
      default:
        // The view has such constant rows in the order in which DuckDB happened to give them.
        if (Translator::is_constant(source)) return in_any_order(slot);
        if (source.type == Kind::LOGICAL_WINDOW) return expose_window(source);
        return is_join(source) ? expose_join(slot) : Orders();
    }
  }

  /// Numbers the rows as they come.
  Term add_places(OperatorPtr& slot) {
    const idx_t index = analysis_.fresh_table_index();
    slot = stack(make_uniq<duckdb::LogicalWindow>(index), std::move(slot));
    slot->expressions.push_back(row_number_over({}, {}).copy());
    slot->expressions[0]->SetAlias(places_alias);
    return {LogicalType::BIGINT, {index, 0}};
  }

  Orders in_any_order(OperatorPtr& slot) { return ascending_by({as_unordered_key(add_places(slot))}); }

  void project(OperatorPtr& slot, const Terms& columns) {
    duckdb::vector<ExpressionPtr> expressions;
    for (const Term& column : columns) expressions.push_back(column.copy());
    slot = stack(make_uniq<duckdb::LogicalProjection>(analysis_.fresh_table_index(), std::move(expressions)),
                 std::move(slot));
  }

  Orders expose_items(duckdb::LogicalUnnest& source) {
    Orders orders = expose(source.children[0]);
    append_orders(orders, in_any_order(source.children[0]));
    ClientContext& context = analysis_.context;
    Terms lengths{bigint(0)};
    for (const ExpressionPtr& items : source.expressions) {
      lengths.push_back(call(context, "len", {*items->Cast<duckdb::BoundUnnestExpression>().child}));
    }
    auto places = make_uniq<duckdb::BoundUnnestExpression>(LogicalType::BIGINT);
    places->child = call(context, "range", {call(context, "greatest", lengths)}).copy();
    append_orders(orders, {Term(LogicalType::BIGINT, {source.unnest_index, source.expressions.size()})});
    source.expressions.push_back(std::move(places));
    return orders;
  }

  Orders expose_scan(OperatorPtr& slot) {
    const auto& scan = slot->Cast<duckdb::LogicalGet>();
    if (LakeTable::of(scan) != nullptr) return {};
    if (Translator::is_constant(*slot)) return ascending_by({add_places(slot)});
    if (scan.projected_input.empty()) return in_any_order(slot);
    // A table function of a correlated subquery passes on the outer row's values, as its last columns.
    const Terms columns = resolved_columns(*slot);
    Terms keys;
    std::transform(columns.end() - std::ssize(scan.projected_input), columns.end(), std::back_inserter(keys),
                   as_unordered_key);
    return ascending_by(keys + Terms{add_places(slot)});
  }

  Orders expose_values(OperatorPtr& slot) {
    if (slot->type == Kind::LOGICAL_CHUNK_GET) return ascending_by({add_places(slot)});
    auto& values = slot->Cast<duckdb::LogicalExpressionGet>();
    for (std::int64_t place = 0; auto& row : values.expressions) row.push_back(bigint(place++).copy());
    values.expr_types.emplace_back(LogicalType::BIGINT);
    return ascending_by({Term(LogicalType::BIGINT, {values.table_index, values.expr_types.size() - 1})});
  }

  /// The keys are the branch's number and then those of each branch, which are NULL in the rows of the others.
  Orders expose_branches(duckdb::LogicalSetOperation& source) {
    if (!source.setop_all) return {};
    Orders orders = ascending_by({bigint(0)});
    std::vector<Terms> columns;
    std::vector<Terms> keys;
    for (OperatorPtr& branch : source.children) {
      columns.push_back(resolved_columns(*branch));
      const Orders own = expose(branch);
      keys.push_back(order_keys(own));
      append_orders(orders, own);
    }
    for (std::size_t branch = 0; branch < keys.size(); ++branch) {
      Terms values = columns[branch] + Terms{bigint(static_cast<std::int64_t>(branch))};
      for (std::size_t owner = 0; owner < keys.size(); ++owner) {
        for (const Term& key : keys[owner]) values.push_back(owner == branch ? key : null_of(key.type()));
      }
      project(source.children[branch], values);
    }
    return keys_at(orders, source.table_index, std::exchange(source.column_count, source.column_count + orders.size()));
  }

  Orders expose_cte(duckdb::LogicalCTERef& use) {
    const auto found = ctes_.find(use.cte_index);
    if (found == ctes_.end()) return {};
    auto& [cte, orders] = found->second;
    if (!orders) {
      const Terms columns = resolved_columns(*cte->children[0]);
      orders = expose(cte->children[0]);
      project(cte->children[0], columns + order_keys(*orders));
      cte->column_count += orders->size();
      widen_uses(*cte->children[1], use.cte_index, types_of(order_keys(*orders)));
    }
    return keys_at(*orders, use.table_index, use.chunk_types.size() - orders->size());
  }

  Orders expose_window(LogicalOperator& source) {
    if (is_ordinality(source)) return ascending_by({resolved_columns(source).back()});
    const duckdb::BoundWindowExpression* sorting = last_sorting_call(source);
    if (sorting == nullptr) return expose(source.children[0]);
    Orders orders = ascending_by(terms_of(sorting->partitions));
    append_orders(orders, sorting->orders);
    return orders;
  }

  Orders expose_join(OperatorPtr& slot) {
    using enum duckdb::JoinType;
    const duckdb::JoinType type =
        slot->type == Kind::LOGICAL_CROSS_PRODUCT ? INNER : slot->Cast<duckdb::LogicalJoin>().join_type;
    if (type == RIGHT_SEMI || type == RIGHT_ANTI) return expose(slot->children[1]);
    Orders orders = expose(slot->children[0]);
    if (type == SEMI || type == ANTI || type == MARK || type == SINGLE) return orders;
    const Orders right = expose(slot->children[1]);
    if (!orders.empty() && !right.empty() && !has_leading_side(*slot)) return in_any_order(slot);
    append_orders(orders, right);
    return orders;
  }

  TieAnalysis& analysis_;
  OpenOrder open_order_;
  std::map<idx_t, Cte> ctes_;
};

}  // namespace

void spell_out_orders(TieAnalysis& analysis, OperatorPtr& plan, OpenOrder open_order) {
  OrderSpeller(analysis, open_order).visit(*plan);
  plan->ResolveOperatorTypes();
}

bool numbers_places(const Expression& call) { return call.GetAlias() == places_alias; }

bool is_unordered_key(const duckdb::BoundOrderByNode& key) { return key.expression->GetAlias() == unordered_alias; }

}  // namespace lakelet

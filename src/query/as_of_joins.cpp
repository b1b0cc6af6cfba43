#include "query/as_of_joins.h"

#include <duckdb/function/aggregate/distributive_function_utils.hpp>
#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/planner/operator/logical_window.hpp>

namespace lakelet {
namespace {

using duckdb::JoinCondition;
using duckdb::OrderByNullType;
using duckdb::OrderType;
using duckdb::Value;
using Expressions = duckdb::vector<ExpressionPtr>;
using Join = duckdb::LogicalComparisonJoin;
using Plan = duckdb::unique_ptr<LogicalOperator>;
using Window = duckdb::BoundWindowExpression;

ExpressionPtr constant(Value value) { return make_uniq<duckdb::BoundConstantExpression>(std::move(value)); }

ExpressionPtr test_null(const ExpressionPtr& value, ExpressionType test = ExpressionType::OPERATOR_IS_NULL) {
  auto expression = make_uniq<duckdb::BoundOperatorExpression>(test, LogicalType::BOOLEAN);
  expression->children.push_back(value->Copy());
  return expression;
}

ExpressionPtr choose(ExpressionPtr condition, ExpressionPtr then, ExpressionPtr otherwise) {
  return make_uniq<duckdb::BoundCaseExpression>(std::move(condition), std::move(then), std::move(otherwise));
}

ExpressionPtr compare_with(ExpressionType comparison, const ExpressionPtr& number, std::int64_t other) {
  return make_uniq<duckdb::BoundComparisonExpression>(comparison, number->Copy(), constant(Value::BIGINT(other)));
}

Expressions column_references(LogicalOperator& plan) {
  plan.ResolveOperatorTypes();
  Expressions columns;
  for (const duckdb::ColumnBinding& binding : plan.GetColumnBindings()) {
    columns.push_back(make_uniq<duckdb::BoundColumnRefExpression>(plan.types[columns.size()], binding));
  }
  return columns;
}

void put_above(Plan& plan, Plan parent) {
  parent->children.push_back(std::move(plan));
  plan = std::move(parent);
}

void keep_if(Plan& plan, ExpressionPtr condition) {
  put_above(plan, make_uniq<duckdb::LogicalFilter>(std::move(condition)));
}

/// A call of row_number(), which is also the pattern for other calls. Its frame ends with the current row.
duckdb::unique_ptr<Window> row_number() {
  auto window = make_uniq<Window>(ExpressionType::WINDOW_ROW_NUMBER, LogicalType::BIGINT, nullptr, nullptr);
  window->start = duckdb::WindowBoundary::UNBOUNDED_PRECEDING;
  window->end = duckdb::WindowBoundary::CURRENT_ROW_ROWS;
  return window;
}

duckdb::unique_ptr<Window> call_over(const Window& window, ExpressionType function, const ExpressionPtr& argument) {
  auto call = duckdb::unique_ptr_cast<Expression, Window>(window.Copy());
  call->type = function;
  call->return_type = argument->return_type;
  call->children.push_back(argument->Copy());
  return call;
}

bool is_on_time(const JoinCondition& condition) {
  return condition.comparison != ExpressionType::COMPARE_EQUAL &&
         condition.comparison != ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

bool rejects_null(const JoinCondition& condition) {
  return condition.comparison != ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

bool looks_back(const JoinCondition& time) {
  return time.comparison == ExpressionType::COMPARE_GREATERTHAN ||
         time.comparison == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
}

bool is_strict(const JoinCondition& time) {
  return time.comparison == ExpressionType::COMPARE_GREATERTHAN || time.comparison == ExpressionType::COMPARE_LESSTHAN;
}

/// The sort-merge operator compares keys by their encoded bytes, whose length it knows only for these.
bool suits_merging(const JoinCondition& condition) {
  const LogicalType& type = condition.left->return_type;
  return is_on_time(condition) || (rejects_null(condition) && (type.id() == LogicalTypeId::VARCHAR ||
                                                               duckdb::TypeIsConstantSize(type.InternalType())));
}

/// The sort-merge operator looks for NULLs only on the left, and only in the first condition.
void hide_nulls(Join& join) {
  for (const JoinCondition& condition : join.conditions) {
    keep_if(join.children[1], test_null(condition.right, ExpressionType::OPERATOR_IS_NOT_NULL));
  }
  if (join.conditions.size() == 1) return;
  JoinCondition has_time;
  has_time.left = test_null(join.conditions.back().left);
  has_time.right = test_null(join.conditions.back().right);
  has_time.comparison = ExpressionType::COMPARE_EQUAL;
  join.conditions.insert(join.conditions.begin(), std::move(has_time));
}

class AsOfRewriter {
 public:
  explicit AsOfRewriter(LogicalOperator& root) : root_(root) {}

  void rewrite_below(LogicalOperator& parent) {
    for (Plan& child : parent.children) {
      rewrite_below(*child);
      if (child->type == duckdb::LogicalOperatorType::LOGICAL_ASOF_JOIN) rewrite(child);
    }
  }

 private:
  void rewrite(Plan& plan) {
    auto& join = plan->Cast<Join>();
    // All three ways expect the time last.
    std::ranges::stable_partition(join.conditions, std::not_fn(is_on_time));
    if (!join.predicate && !duckdb::IsRightOuterJoin(join.join_type) &&
        std::ranges::all_of(join.conditions, suits_merging)) {
      hide_nulls(join);
      return;
    }
    const auto bindings = join.GetColumnBindings();
    const auto left_bindings = join.children[0]->GetColumnBindings();
    Expressions left;
    Expressions right;
    for (ExpressionPtr& column : column_references(join)) {
      const duckdb::ColumnBinding& binding = bindings[left.size() + right.size()];
      (std::ranges::count(left_bindings, binding) != 0 ? left : right).push_back(std::move(column));
    }
    Plan rows = join.predicate ? pick_among_pairs(join, right) : interleave(join, left, right);
    std::ranges::move(right, std::back_inserter(left));
    put_above(rows, make_uniq<duckdb::LogicalProjection>(table_index_++, std::move(left)));
    plan = std::move(rows);

    duckdb::ColumnBindingReplacer replacer;
    replacer.stop_operator = plan.get();
    for (const duckdb::ColumnBinding& binding : plan->GetColumnBindings()) {
      replacer.replacement_bindings.emplace_back(bindings[binding.column_index], binding);
    }
    replacer.VisitOperator(root_);
  }

  /// Puts the window calls above the plan, and returns a reference to the column of each.
  Expressions add_windows(Plan& plan, Expressions calls) {
    auto window = make_uniq<duckdb::LogicalWindow>(table_index_++);
    Expressions columns;
    for (const ExpressionPtr& call : calls) {
      columns.push_back(make_uniq<duckdb::BoundColumnRefExpression>(
          call->return_type, duckdb::ColumnBinding(window->window_index, columns.size())));
    }
    window->expressions = std::move(calls);
    put_above(plan, std::move(window));
    return columns;
  }

  ExpressionPtr add_window(Plan& plan, ExpressionPtr call) {
    Expressions calls;
    calls.push_back(std::move(call));
    return std::move(add_windows(plan, std::move(calls))[0]);
  }

  /// With a further condition, any of the rows on the right side of the time may be the partner. The binder allows one
  /// only in an inner or a left join. This replaces `right` by the partner's columns.
  Plan pick_among_pairs(Join& join, Expressions& right) {
    const ExpressionPtr left_row = add_window(join.children[0], row_number());
    const bool keeps_left = join.join_type == duckdb::JoinType::LEFT;
    const ExpressionPtr one_if_met =
        choose(join.predicate->Copy(), constant(Value::BIGINT(1)), constant(Value(LogicalType::BIGINT)));
    const auto of_left_row = row_number();
    of_left_row->partitions.push_back(left_row->Copy());
    ExpressionPtr nearness = of_left_row->Copy();
    auto& orders = nearness->Cast<Window>().orders;
    const JoinCondition& time = join.conditions.back();
    orders.emplace_back(OrderType::ASCENDING, OrderByNullType::NULLS_LAST, one_if_met->Copy());
    orders.emplace_back(looks_back(time) ? OrderType::DESCENDING : OrderType::ASCENDING, OrderByNullType::NULLS_LAST,
                        time.right->Copy());

    Plan rows = make_uniq<Join>(join.join_type);
    rows->Cast<Join>().conditions = std::move(join.conditions);
    rows->children = std::move(join.children);
    if (!keeps_left) keep_if(rows, join.predicate->Copy());
    const ExpressionPtr place = add_window(rows, std::move(nearness));
    keep_if(rows, compare_with(ExpressionType::COMPARE_EQUAL, place, 1));
    if (!keeps_left || right.empty()) return rows;
    // Unlike CASE, nth_value can turn a value of any type into NULL.
    for (ExpressionPtr& column : right) {
      column = call_over(*of_left_row, ExpressionType::WINDOW_NTH_VALUE, column);
      column->Cast<Window>().children.push_back(one_if_met->Copy());
    }
    right = add_windows(rows, std::move(right));
    return rows;
  }

  /// The columns are the keys, the time, a lane, a mark that only the right's rows have, and then `left` and `right`.
  /// A row that can have no partner is in a lane for its side alone.
  Plan unite_sides(Join& join, const Expressions& left, const Expressions& right) {
    for (const bool is_right : {false, true}) {
      Expressions columns;
      ExpressionPtr lane = constant(Value::TINYINT(0));
      for (const JoinCondition& condition : join.conditions) {
        const ExpressionPtr& value = is_right ? condition.right : condition.left;
        columns.push_back(value->Copy());
        if (!rejects_null(condition)) continue;
        lane = choose(test_null(value), constant(Value::TINYINT(is_right ? 2 : 1)), std::move(lane));
      }
      columns.push_back(std::move(lane));
      columns.push_back(constant(is_right ? Value::BOOLEAN(true) : Value(LogicalType::BOOLEAN)));
      for (const auto& column : left)
        columns.push_back(is_right ? constant(Value(column->return_type)) : column->Copy());
      for (const auto& column : right)
        columns.push_back(is_right ? column->Copy() : constant(Value(column->return_type)));
      put_above(join.children[is_right ? 1 : 0],
                make_uniq<duckdb::LogicalProjection>(table_index_++, std::move(columns)));
    }
    const idx_t width = join.children[0]->expressions.size();
    return make_uniq<duckdb::LogicalSetOperation>(table_index_++, width, std::move(join.children),
                                                  duckdb::LogicalOperatorType::LOGICAL_UNION, true);
  }

  /// Sorts both sides together, so that each right row leads a stretch of the left rows whose partner it is. This
  /// replaces `left` and `right` by the result's columns.
  Plan interleave(Join& join, Expressions& left, Expressions& right) {
    Plan rows = unite_sides(join, left, right);
    const Expressions columns = column_references(*rows);
    const std::size_t keys = join.conditions.size() - 1;
    const ExpressionPtr& lane = columns[keys + 1];
    const ExpressionPtr& mark = columns[keys + 2];
    const JoinCondition& time = join.conditions.back();

    const auto window = row_number();
    for (std::size_t i = 0; i < keys; ++i) window->partitions.push_back(columns[i]->Copy());
    window->partitions.push_back(lane->Copy());
    auto count = call_over(*window, ExpressionType::WINDOW_AGGREGATE, mark);
    count->return_type = LogicalType::BIGINT;
    count->aggregate = make_uniq<duckdb::AggregateFunction>(duckdb::CountFunctionBase::GetFunction());
    count->orders.emplace_back(looks_back(time) ? OrderType::ASCENDING : OrderType::DESCENDING,
                               OrderByNullType::NULLS_LAST, columns[keys]->Copy());
    count->orders.emplace_back(OrderType::ASCENDING,
                               is_strict(time) ? OrderByNullType::NULLS_FIRST : OrderByNullType::NULLS_LAST,
                               mark->Copy());
    const ExpressionPtr stretch = add_window(rows, std::move(count));

    window->partitions.push_back(stretch->Copy());
    window->orders.emplace_back(OrderType::ASCENDING, OrderByNullType::NULLS_LAST, mark->Copy());
    std::size_t position = keys + 3;
    for (ExpressionPtr& column : left) column = columns[position++]->Copy();
    for (ExpressionPtr& column : right) {
      column = call_over(*window, ExpressionType::WINDOW_FIRST_VALUE, columns[position++]);
    }
    right.push_back(call_over(*window, ExpressionType::WINDOW_LEAD, lane));
    right = add_windows(rows, std::move(right));
    const ExpressionPtr next_in_stretch = std::move(right.back());
    right.pop_back();

    const std::int64_t least_stretch = duckdb::IsLeftOuterJoin(join.join_type) ? 0 : 1;
    keep_if(rows,
            choose(test_null(mark), compare_with(ExpressionType::COMPARE_GREATERTHANOREQUALTO, stretch, least_stretch),
                   duckdb::IsRightOuterJoin(join.join_type) ? test_null(next_in_stretch)
                                                            : constant(Value::BOOLEAN(false))));
    return rows;
  }

  LogicalOperator& root_;
  /// The next table index, which starts far above any that the plan has.
  idx_t table_index_ = idx_t{1} << 41;
};

}  // namespace

void rewrite_as_of_joins(LogicalOperator& plan) { AsOfRewriter(plan).rewrite_below(plan); }

}  // namespace lakelet

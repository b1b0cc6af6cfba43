#include "plan/translation/translation.h"

#include <duckdb/optimizer/cte_filter_pusher.hpp>
#include <duckdb/optimizer/cte_inlining.hpp>
#include <duckdb/optimizer/deliminator.hpp>
#include <duckdb/optimizer/filter_pullup.hpp>
#include <duckdb/optimizer/filter_pushdown.hpp>
#include <duckdb/optimizer/join_order/join_order_optimizer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/unnest_rewriter.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "base/limits.h"
#include "columnar/expressions/lambdas.h"
#include "plan/translation/subplans.h"
#include "plan/translation/translator.h"
#include "query/known_faults.h"

namespace lakelet {
namespace {

class TimeHider final : public duckdb::LogicalOperatorVisitor {
 public:
  explicit TimeHider(Builder& builder) : builder_(builder) {}

 protected:
  using LogicalOperatorVisitor::VisitReplace;
  ExpressionPtr VisitReplace(duckdb::BoundFunctionExpression& function, ExpressionPtr* slot) override {
    if (duckdb::ListLambdaBindData* lambda = lambda_of(function)) capture_time(function, *lambda);
    if (stability_of(function) != Stability::time) return nullptr;
    if (function.children.empty()) return builder_.hide_time(std::move(*slot));
    if (function.function.name != "age") throw NoDeltaRule(function.function.name + "()");
    // age(x) is the age at today's midnight.
    ClientContext& context = builder_.context();
    VisitExpressionChildren(function);
    const Term midnight =
        builder_.hide_time(cast_to(context, call(context, "today", {}), function.children[0]->return_type).copy());
    return call(context, "age", {midnight, *function.children[0]}).copy();
  }

 private:
  /// Passes the time into a lambda as DuckDB does a column: as a further argument, which the body reads by position.
  void capture_time(duckdb::BoundFunctionExpression& function, duckdb::ListLambdaBindData& lambda) {
    // The body gets its own parameters, then the arguments after the list and after a reduction's initial value.
    const bool reduces = function.function.name.ends_with("reduce");
    const std::size_t parameters = (reduces ? 2 : 1) + (lambda.has_index ? 1 : 0);
    const std::size_t not_passed = lambda.has_initial ? 2 : 1;
    VisitExpression(&lambda.lambda_expr);
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundParameterExpression>(
        lambda.lambda_expr, [&](duckdb::BoundParameterExpression& time, ExpressionPtr& slot) {
          ExpressionPtr argument = column_at(parameters + function.children.size() - not_passed, time.return_type);
          function.children.push_back(std::exchange(slot, std::move(argument)));
        });
  }

  Builder& builder_;
};

/// The joins of a plan that DuckDB would order as one.
struct JoinBlock {
  std::size_t joins = 0;
  bool has_cross_product = false;
};

/// Gives the block at the top of `node`, and keeps the largest of all in `largest`.
JoinBlock measure_joins(const LogicalOperator& node, JoinBlock& largest) {
  using enum duckdb::LogicalOperatorType;
  const bool is_join = node.type == LOGICAL_COMPARISON_JOIN || node.type == LOGICAL_CROSS_PRODUCT;
  JoinBlock block{is_join ? 1U : 0U, node.type == LOGICAL_CROSS_PRODUCT};
  for (const auto& child : node.children) {
    const JoinBlock below = measure_joins(*child, largest);
    block = {block.joins + below.joins, block.has_cross_product || below.has_cross_product};
  }
  if (!is_join && node.type != LOGICAL_FILTER) return {};
  if (block.joins > largest.joins) largest = block;
  return block;
}

/// Ordering n joins on one key takes DuckDB n to the fourth steps, so very many stay as they were written.
bool should_order_joins(const LogicalOperator& plan) {
  constexpr std::size_t most_ordered = 48;
  JoinBlock largest;
  measure_joins(plan, largest);
  if (largest.joins > limit::view_joins) {
    throw LimitError(fmt::format("a view has {} joins in one FROM, and may have {}", largest.joins, limit::view_joins),
                     R"(split it into several views, or give it refresh = "full")");
  }
  return largest.joins <= most_ordered || largest.has_cross_product;
}

}  // namespace

// An allow-list, in DuckDB's order. Its other optimizers bake today's data into a plan, or reshape it in ways that cost
// state. They are called directly because the setting that turns them off would reach users' queries too.
void optimize(ClientContext& context, BoundQuery& query) {
  duckdb::Optimizer optimizer(*query.binder, context);
  auto& plan = query.plan;
  avoid_known_faults(*plan);
  optimizer.rewriter.VisitOperator(*plan);
  plan = duckdb::CTEInlining(optimizer).Optimize(std::move(plan));
  plan = duckdb::FilterPullup().Rewrite(std::move(plan));
  duckdb::FilterPushdown pushdown(optimizer);
  std::unordered_set<idx_t> projected;
  pushdown.CheckMarkToSemi(*plan, projected);
  plan = pushdown.Rewrite(std::move(plan));
  plan = duckdb::CTEFilterPusher(optimizer).Optimize(std::move(plan));
  plan = duckdb::Deliminator().Optimize(std::move(plan));
  plan = duckdb::CTEInlining(optimizer).Optimize(std::move(plan));
  if (should_order_joins(*plan)) plan = duckdb::JoinOrderOptimizer(context).Optimize(std::move(plan));
  plan = duckdb::UnnestRewriter().Optimize(std::move(plan));
  plan->ResolveOperatorTypes();
}

namespace {

std::string join_order(const Node& node) {
  if (const auto* scan = std::get_if<ScanNode>(&node.operation)) return std::to_string(scan->input);
  std::vector<std::string> inputs;
  for (const Node& input : node.inputs) inputs.push_back(join_order(input));
  std::ranges::sort(inputs);
  return inputs.size() == 1 ? inputs[0] : fmt::format("({})", fmt::join(inputs, " "));
}

}  // namespace

Translation plan_incrementally(ClientContext& context, BoundQuery& query, const Types& types) {
  if (!query.fixed_construct.empty()) throw NoDeltaRule(query.fixed_construct);
  Builder builder(context);
  TimeHider(builder).VisitOperator(*query.plan);
  optimize(context, query);
  const Terms columns = columns_of(*query.plan);
  Terms values;
  for (const LogicalType& type : types) values.push_back(cast_to(context, columns[values.size()], type));
  Translator translator(builder, query.inputs);
  Rows rows = builder.project(translator.translate(*query.plan, columns_in(values)), values, builder.fresh(values));
  return {builder.finish(std::move(rows)), translator.unordered_construct()};
}

std::string join_order(const Plan& plan) {
  std::multiset<std::string> parts{join_order(plan.root)};
  for (const Node& shared : plan.shared) parts.insert(join_order(shared));
  return fmt::to_string(fmt::join(parts, ";"));
}

}  // namespace lakelet

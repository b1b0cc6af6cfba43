#include "plan/translation.h"

#include <duckdb/optimizer/cte_filter_pusher.hpp>
#include <duckdb/optimizer/cte_inlining.hpp>
#include <duckdb/optimizer/deliminator.hpp>
#include <duckdb/optimizer/filter_pullup.hpp>
#include <duckdb/optimizer/filter_pushdown.hpp>
#include <duckdb/optimizer/join_order/join_order_optimizer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/unnest_rewriter.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "plan/translator.h"

namespace lakelet {
namespace {

class TimeHider final : public duckdb::LogicalOperatorVisitor {
 public:
  explicit TimeHider(Builder& builder) : builder_(builder) {}

 protected:
  using LogicalOperatorVisitor::VisitReplace;
  ExpressionPtr VisitReplace(duckdb::BoundFunctionExpression& function, ExpressionPtr* slot) override {
    if (duckdb::Expression* lambda = lambda_of(function); lambda != nullptr && mentions_time(*lambda)) {
      throw NoDeltaRule("the time inside a lambda");
    }
    if (stability_of(function) != Stability::time) return nullptr;
    if (function.children.empty()) return builder_.hide_time(std::move(*slot));
    if (function.function.name != "age") throw NoDeltaRule(function.function.name + "()");
    // age(x) is the age at today's midnight.
    duckdb::ClientContext& context = builder_.context();
    VisitExpressionChildren(function);
    const Term midnight = builder_.hide_time(duckdb::BoundCastExpression::AddCastToType(
        context, call(context, "today", {}).copy(), function.children[0]->return_type));
    return call(context, "age", {midnight, *function.children[0]}).copy();
  }

 private:
  static bool mentions_time(duckdb::Expression& expression) {
    bool found = false;
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
      const auto& function = expression.Cast<duckdb::BoundFunctionExpression>();
      duckdb::Expression* lambda = lambda_of(function);
      found = stability_of(function) == Stability::time || (lambda != nullptr && mentions_time(*lambda));
    }
    duckdb::ExpressionIterator::EnumerateChildren(
        expression, [&](duckdb::Expression& child) { found = found || mentions_time(child); });
    return found;
  }

  Builder& builder_;
};

// An allow-list, in DuckDB's order. Its other optimizers bake today's data into a plan, or reshape it in ways that cost
// state. They are called directly because the setting that turns them off would reach users' queries too.
void optimize(duckdb::ClientContext& context, BoundQuery& query) {
  duckdb::Optimizer optimizer(*query.binder, context);
  auto& plan = query.plan;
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
  plan = duckdb::JoinOrderOptimizer(context).Optimize(std::move(plan));
  plan = duckdb::UnnestRewriter().Optimize(std::move(plan));
  plan->ResolveOperatorTypes();
}

std::string join_order(const Node& node) {
  if (const auto* scan = std::get_if<ScanNode>(&node.operation)) return std::to_string(scan->input);
  std::vector<std::string> inputs;
  for (const Node& input : node.inputs) inputs.push_back(join_order(input));
  std::ranges::sort(inputs);
  return inputs.size() == 1 ? inputs[0] : fmt::format("({})", fmt::join(inputs, " "));
}

}  // namespace

Translation plan_incrementally(duckdb::ClientContext& context, BoundQuery& query, const Types& types) {
  Builder builder(context);
  TimeHider(builder).VisitOperator(*query.plan);
  optimize(context, query);
  const Terms columns = columns_of(*query.plan);
  Terms values;
  for (const LogicalType& type : types) {
    values.emplace_back(duckdb::BoundCastExpression::AddCastToType(context, columns[values.size()].copy(), type));
  }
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

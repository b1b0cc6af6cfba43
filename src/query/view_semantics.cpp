#include "query/view_semantics.h"

#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_recursive_cte.hpp>

#include "query/connection.h"
#include "query/exact_sums.h"

namespace lakelet {
namespace {

/// A predicate that is always true, and counts its calls. A step calls it at least once a round, but for each chunk of
/// a large round too, so it allows ten times as many.
ExpressionPtr round_counter(const std::string& name) {
  const auto count = [name, calls = std::make_shared<std::atomic<std::uint64_t>>(0)](
                         DataChunk& /*arguments*/, duckdb::ExpressionState& state, Vector& result) {
    if (++*calls > 10 * most_recursion_rounds) {
      Connection::of(state.GetContext()).keep_errors([&] { throw_endless_recursion(name); });
    }
    result.Reference(duckdb::Value::BOOLEAN(true));
  };
  duckdb::ScalarFunction function("lakelet_count_round", {}, LogicalType::BOOLEAN, count);
  function.stability = duckdb::FunctionStability::VOLATILE;
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(LogicalType::BOOLEAN, std::move(function),
                                                            duckdb::vector<ExpressionPtr>(), nullptr);
}

void limit_recursion(duckdb::LogicalOperator& plan) {
  for (const auto& child : plan.children) limit_recursion(*child);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_RECURSIVE_CTE) return;
  auto counted = duckdb::make_uniq<duckdb::LogicalFilter>(round_counter(plan.Cast<duckdb::LogicalCTE>().ctename));
  counted->children.push_back(std::move(plan.children[1]));
  plan.children[1] = std::move(counted);
}

}  // namespace

void throw_endless_recursion(const std::string& name) {
  throw LimitError(fmt::format("the recursive CTE {} has not ended after {} rounds", name, most_recursion_rounds),
                   "if the data has a cycle, use UNION without ALL or bound the depth in the step's WHERE");
}

void use_view_semantics(duckdb::DatabaseInstance& instance) {
  using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;
  register_exact_sums(instance);
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    if (Connection::of(input.context).scope() == Connection::Scope::lake) make_sums_exact(*plan);
  };
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    if (Connection::of(input.context).scope() == Connection::Scope::lake) limit_recursion(*plan);
  };
  duckdb::OptimizerExtension::Register(instance.config, std::move(extension));
}

void apply_view_semantics(duckdb::LogicalOperator& plan) {
  make_sums_exact(plan);
  limit_recursion(plan);
}

}  // namespace lakelet

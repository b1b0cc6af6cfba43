#include "query/view_semantics.h"

#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_dummy_scan.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_recursive_cte.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "columnar/expressions/unused_values.h"
#include "query/as_of_joins.h"
#include "query/connection.h"
#include "query/exact_sums.h"
#include "query/known_faults.h"

namespace lakelet {
namespace {

using Plan = duckdb::unique_ptr<LogicalOperator>;

/// Rows that multiply in every round would fill the disk long before the last one.
constexpr std::uint64_t most_recursion_rows = 1'000'000'000;
constexpr const char* recursion_hint =
    "if the data has a cycle, use UNION without ALL or bound the depth in the step's WHERE";

/// Tells `watch` the size of each chunk of `input`, and then lets all its rows pass or none.
Plan watched(Plan input, bool passes, const std::function<void(idx_t rows)>& watch) {
  const auto call = [passes, watch](DataChunk& arguments, duckdb::ExpressionState& state, Vector& result) {
    Connection::of(state.GetContext()).capture_errors([&] { watch(arguments.size()); });
    result.Reference(duckdb::Value::BOOLEAN(passes));
  };
  duckdb::ScalarFunction function("lakelet_watch", {}, LogicalType::BOOLEAN, call);
  function.stability = duckdb::FunctionStability::VOLATILE;
  auto filter = make_uniq<duckdb::LogicalFilter>(make_uniq<duckdb::BoundFunctionExpression>(
      LogicalType::BOOLEAN, std::move(function), duckdb::vector<ExpressionPtr>(), nullptr));
  filter->children.push_back(std::move(input));
  return filter;
}

/// Unites `step` with a branch that gives no row but calls `watch`. DuckDB runs that once in each round.
Plan with_rounds_watched(Plan step, idx_t& table_index, const std::function<void(idx_t)>& watch) {
  step->ResolveOperatorTypes();
  duckdb::vector<ExpressionPtr> nulls;
  for (const LogicalType& type : step->types) {
    nulls.push_back(make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(type)));
  }
  const idx_t columns = nulls.size();
  Plan branch = make_uniq<duckdb::LogicalProjection>(table_index++, std::move(nulls));
  branch->children.push_back(watched(make_uniq<duckdb::LogicalDummyScan>(table_index++), false, watch));
  return make_uniq<duckdb::LogicalSetOperation>(table_index++, columns, std::move(step), std::move(branch),
                                                duckdb::LogicalOperatorType::LOGICAL_UNION, true);
}

void limit_recursion(LogicalOperator& plan, idx_t& table_index) {
  for (const auto& child : plan.children) limit_recursion(*child, table_index);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_RECURSIVE_CTE) return;
  struct Progress {
    std::atomic<std::uint64_t> rounds = 0;
    std::atomic<std::uint64_t> rows = 0;
  };
  const auto progress = std::make_shared<Progress>();
  const std::string name = plan.Cast<duckdb::LogicalCTE>().ctename;
  Plan& base = plan.children[0];
  Plan& step = plan.children[1];
  // A recursion inside another's step starts many times.
  base = watched(std::move(base), true, [progress](idx_t) { progress->rounds = 0; });
  step = watched(std::move(step), true, [progress, name](idx_t rows) {
    progress->rows += rows;
    if (progress->rows <= most_recursion_rows) return;
    throw LimitError(fmt::format("the recursive CTE {} has not ended after {} rows", name, most_recursion_rows),
                     recursion_hint);
  });
  step = with_rounds_watched(std::move(step), table_index, [progress, name](idx_t) {
    if (++progress->rounds > most_recursion_rounds) throw_endless_recursion(name);
  });
}

void limit_recursion(LogicalOperator& plan) {
  idx_t table_index = idx_t{1} << 40;  // Far above any that the plan has.
  limit_recursion(plan, table_index);
}

}  // namespace

void throw_endless_recursion(const std::string& name) {
  throw LimitError(fmt::format("the recursive CTE {} has not ended after {} rounds", name, most_recursion_rounds),
                   recursion_hint);
}

void use_view_semantics(duckdb::DatabaseInstance& instance) {
  register_exact_sums(instance);
  // It drops the left's rows too when the right side of an ASOF LEFT JOIN is plainly empty.
  instance.config.options.disabled_optimizers.insert(duckdb::OptimizerType::EMPTY_RESULT_PULLUP);
  // It turns a filter on row_number() into an aggregate, and then mixes up the columns of the partition.
  instance.config.options.disabled_optimizers.insert(duckdb::OptimizerType::TOP_N_WINDOW_ELIMINATION);
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    avoid_known_faults(*plan);
    if (Connection::of(input.context).scope() == Connection::Scope::lake) make_sums_exact(*plan);
  };
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    rewrite_as_of_joins(*plan);
    withhold_early_bloom_filters(*plan);
    skip_unused_values(*plan);
    if (Connection::of(input.context).scope() == Connection::Scope::lake) limit_recursion(*plan);
  };
  duckdb::OptimizerExtension::Register(instance.config, std::move(extension));
}

void apply_view_semantics(LogicalOperator& plan) {
  make_sums_exact(plan);
  rewrite_as_of_joins(plan);
  limit_recursion(plan);
}

}  // namespace lakelet

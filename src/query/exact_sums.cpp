#include "query/exact_sums.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>

#include "base/exact_sum.h"
#include "query/connection.h"

namespace lakelet {
namespace {

struct SumState {
  std::int64_t count = 0;
  ExactSum sum;
};

// NOLINTBEGIN(readability-identifier-naming): DuckDB's aggregate templates call these by name.
template <bool Average>
struct SumOperation {
  static bool IgnoreNull() { return true; }
  template <class State>
  static void Initialize(State& state) {
    std::construct_at(&state);
  }
  template <class State>
  static void Destroy(State& state, duckdb::AggregateInputData& /*input*/) {
    std::destroy_at(&state);
  }
  template <class Input, class State, class Self>
  static void ConstantOperation(State& state, const Input& value, duckdb::AggregateUnaryInput& /*input*/, idx_t count) {
    state.count += static_cast<std::int64_t>(count);
    state.sum.add(value, static_cast<std::int64_t>(count));
  }
  template <class Input, class State, class Self>
  static void Operation(State& state, const Input& value, duckdb::AggregateUnaryInput& input) {
    ConstantOperation<Input, State, Self>(state, value, input, 1);
  }
  template <class State, class Self>
  static void Combine(const State& source, State& target, duckdb::AggregateInputData& /*input*/) {
    target.count += source.count;
    target.sum.add(source.sum);
  }
  template <class Output, class State>
  static void Finalize(State& state, Output& result, duckdb::AggregateFinalizeData& finalize) {
    if (state.count == 0) {
      finalize.ReturnNull();
    } else {
      result = state.sum.rounded() / (Average ? static_cast<double>(state.count) : 1.0);
    }
  }
};
// NOLINTEND(readability-identifier-naming)

template <bool Average>
duckdb::AggregateFunction exact_function() {
  // LEGACY only waives the rule that states be trivially movable; a vector survives being moved as bytes.
  auto function = duckdb::AggregateFunction::UnaryAggregateDestructor<SumState, double, double, SumOperation<Average>,
                                                                      duckdb::AggregateDestructorType::LEGACY>(
      LogicalType::DOUBLE, LogicalType::DOUBLE);
  function.name = Average ? "lakelet_exact_avg" : "lakelet_exact_sum";
  function.order_dependent = duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT;
  return function;
}

void make_exact(duckdb::AggregateFunction& function) {
  if (function.arguments.size() != 1 || function.arguments[0].id() != LogicalTypeId::DOUBLE) return;
  if (function.name == "sum") function = exact_function<false>();
  if (function.name == "avg" || function.name == "mean") function = exact_function<true>();
}

class SumReplacer final : public duckdb::LogicalOperatorVisitor {
 protected:
  using LogicalOperatorVisitor::VisitReplace;
  ExpressionPtr VisitReplace(duckdb::BoundAggregateExpression& call, ExpressionPtr* /*slot*/) override {
    make_exact(call.function);
    return nullptr;
  }
  ExpressionPtr VisitReplace(duckdb::BoundWindowExpression& call, ExpressionPtr* /*slot*/) override {
    if (call.aggregate) make_exact(*call.aggregate);
    return nullptr;
  }
};

}  // namespace

void register_exact_sums(duckdb::DatabaseInstance& instance) {
  duckdb::ExtensionLoader loader(instance, catalog_name);
  loader.RegisterFunction(exact_function<false>());
  loader.RegisterFunction(exact_function<true>());

  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                       duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
    if (Connection::of(input.context).scope() == Connection::Scope::lake) SumReplacer().VisitOperator(*plan);
  };
  duckdb::OptimizerExtension::Register(instance.config, std::move(extension));
}

}  // namespace lakelet

#include "query/exact_sums.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>

#include "base/moments.h"
#include "catalog/names.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

struct SumState {
  std::int64_t count = 0;
  ExactSum sum;
};

struct MomentsState {
  std::int64_t count = 0;
  Moments sum;
};

// NOLINTBEGIN(readability-identifier-naming): DuckDB's aggregate templates call these by name.
template <auto Result>
struct Operations {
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
    if constexpr (std::is_same_v<State, SumState>) {
      state.sum.add(value, static_cast<std::int64_t>(count));
    } else {
      state.sum.add(value, 0, static_cast<std::int64_t>(count));
    }
  }
  template <class Input, class State, class Self>
  static void Operation(State& state, const Input& value, duckdb::AggregateUnaryInput& input) {
    ConstantOperation<Input, State, Self>(state, value, input, 1);
  }
  template <class First, class Second, class State, class Self>
  static void Operation(State& state, const First& x, const Second& y, duckdb::AggregateBinaryInput& /*input*/) {
    ++state.count;
    state.sum.add(x, y, 1);
  }
  template <class State, class Self>
  static void Combine(const State& source, State& target, duckdb::AggregateInputData& /*input*/) {
    target.count += source.count;
    target.sum.add(source.sum);
  }
  template <class Output, class State>
  static void Finalize(State& state, Output& result, duckdb::AggregateFinalizeData& finalize) {
    std::optional<double> value;
    if constexpr (std::is_same_v<State, MomentsState>) {
      try {
        value = state.sum.result(Result, state.count);
      } catch (const InvalidInputError& error) {
        throw duckdb::OutOfRangeException(error.what());
      }
    } else if (state.count != 0) {
      value = state.sum.rounded() / (Result ? static_cast<double>(state.count) : 1.0);
    }
    result = value.value_or(0);
    if (!value) finalize.ReturnNull();
  }
};
// NOLINTEND(readability-identifier-naming)

/// `Result` is a Statistic, or for a sum whether to average it.
template <auto Result, bool Binary = false>
duckdb::AggregateFunction exact_function(const std::string& name) {
  using Function = duckdb::AggregateFunction;
  using State = std::conditional_t<std::is_same_v<decltype(Result), bool>, SumState, MomentsState>;
  // LEGACY only waives the rule that states be trivially movable; a vector survives being moved as bytes.
  constexpr auto legacy = duckdb::AggregateDestructorType::LEGACY;
  const LogicalType real = LogicalType::DOUBLE;
  Function function = [&] {
    if constexpr (Binary) {
      return Function::BinaryAggregate<State, double, double, double, Operations<Result>, legacy>(real, real, real);
    } else {
      return Function::UnaryAggregate<State, double, double, Operations<Result>, legacy>(real, real);
    }
  }();
  function.destructor = Function::StateDestroy<State, Operations<Result>>;
  function.name = "lakelet_exact_" + name;
  function.order_dependent = duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT;
  return function;
}

constexpr std::pair<const char*, duckdb::AggregateFunction (*)(const std::string&)> exact_functions[] = {
    {"sum", exact_function<false>},
    {"avg", exact_function<true>},
    {"mean", exact_function<true>},
    {"var_pop", exact_function<Statistic::var_pop>},
    {"var_samp", exact_function<Statistic::var_samp>},
    {"variance", exact_function<Statistic::var_samp>},
    {"stddev_pop", exact_function<Statistic::stddev_pop>},
    {"stddev_samp", exact_function<Statistic::stddev_samp>},
    {"stddev", exact_function<Statistic::stddev_samp>},
    {"covar_pop", exact_function<Statistic::covar_pop, true>},
    {"covar_samp", exact_function<Statistic::covar_samp, true>},
    {"corr", exact_function<Statistic::corr, true>},
};

void make_exact(duckdb::AggregateFunction& function) {
  if (function.arguments.empty() || function.arguments[0].id() != LogicalTypeId::DOUBLE) return;
  for (const auto& [name, make] : exact_functions) {
    if (function.name == name) function = make(name);
  }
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
  for (const auto& [name, make] : exact_functions) loader.RegisterFunction(make(name));
}

void make_sums_exact(LogicalOperator& plan) { SumReplacer().VisitOperator(plan); }

}  // namespace lakelet

// Finds the expression within a call such as list_transform, which DuckDB's visitors pass over.
#pragma once

#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

namespace lakelet {

/// Returns the call's lambda, whose body is not among its children, or null if it has none.
inline duckdb::ListLambdaBindData* lambda_of(const duckdb::BoundFunctionExpression& call) {
  // A dynamic_cast to a final class would compare vtables, and libduckdb has its own copy.
  duckdb::FunctionData* data = call.bind_info.get();
  const bool is_lambda = data != nullptr && typeid(*data) == typeid(duckdb::ListLambdaBindData);
  auto* lambda = is_lambda ? &data->Cast<duckdb::ListLambdaBindData>() : nullptr;
  return lambda != nullptr && lambda->lambda_expr ? lambda : nullptr;
}

}  // namespace lakelet

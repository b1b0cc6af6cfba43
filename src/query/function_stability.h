// Says what the result of a scalar function depends on besides its arguments.
#pragma once

#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "catalog/snapshot.h"

namespace lakelet {

Stability stability_of(const duckdb::ScalarFunction& function);

inline Stability stability_of(const duckdb::BoundFunctionExpression& call) { return stability_of(call.function); }

}  // namespace lakelet

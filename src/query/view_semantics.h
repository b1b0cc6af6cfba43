// How a view's query differs from the same SELECT typed by a user: its sums are exact, and its recursion has a limit.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

constexpr std::uint64_t most_recursion_rounds = 100'000;

[[noreturn]] void throw_endless_recursion(const std::string& name);

/// From then on it applies to each query on a connection of Scope::lake. All others too have their ASOF joins
/// rewritten.
void use_view_semantics(duckdb::DatabaseInstance& instance);

/// For a plan that is run without optimizers, and so without the hook that does this.
void apply_view_semantics(duckdb::LogicalOperator& plan);

}  // namespace lakelet

// How a view's query differs from the same SELECT typed by a user: its sums are exact, and its recursion has a limit.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

constexpr std::uint64_t most_recursion_rounds = 100'000;

[[noreturn]] void throw_endless_recursion(const std::string& name);

/// Applies these rules to each later query on a connection of Scope::lake. Every query is steered
/// around DuckDB's known faults.
void use_view_semantics(duckdb::DatabaseInstance& instance);

/// Applies them to a plan that runs without optimizers, and so without the hook that `use_view_semantics` installs.
void apply_view_semantics(LogicalOperator& plan);

}  // namespace lakelet

// Replaces or refuses those of DuckDB's functions that cannot work in a lake as they are.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

void adapt_functions(duckdb::DatabaseInstance& instance);

}  // namespace lakelet

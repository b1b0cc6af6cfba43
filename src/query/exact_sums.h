// Exact sums of doubles inside DuckDB, so that recomputing a view rounds just as maintaining it does.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// From then on, `sum` and `avg` of doubles are exact on connections of Scope::lake. A user's queries keep DuckDB's.
void register_exact_sums(duckdb::DatabaseInstance& instance);

}  // namespace lakelet

// The lake as DuckDB's main database. It holds nothing itself: each lookup goes to the asking connection's session.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

void use_lake_catalog(duckdb::DBConfig& config);

}  // namespace lakelet

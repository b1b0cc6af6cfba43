// Makes a cast to VARIANT give the same bytes for the same value.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// DuckDB's cast reserves a few bytes after each empty array or object, and never writes them. Rows and keys are found
/// again by their bytes, so from now on the instance's casts set those to zero.
void use_repeatable_variant_casts(duckdb::DatabaseInstance& instance);

}  // namespace lakelet

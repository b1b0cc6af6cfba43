// Makes a cast to VARIANT give the same bytes for the same value.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// DuckDB's cast leaves bytes unwritten after an empty array or object, and after a NULL as many as the value before it
/// had, which may be another row's. Rows and keys are found again by their bytes, so from now on the instance's casts
/// close those gaps.
void use_repeatable_variant_casts(duckdb::DatabaseInstance& instance);

}  // namespace lakelet

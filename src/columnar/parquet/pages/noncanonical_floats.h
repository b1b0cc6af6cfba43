// Finds the numbers that a Parquet dictionary would change, since it keeps only one of two that are equal.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Whether it has, at any depth, a number that equals another with other bits: -0.0, or an unusual NaN.
bool has_noncanonical_float(const duckdb::ColumnDataCollection& rows);

}  // namespace lakelet

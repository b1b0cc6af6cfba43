// Keeps functions away from values that no row has.
//
// A column may come as a dictionary that still has the values of deleted, filtered or unmatched rows. DuckDB computes a
// function for the whole dictionary unless it is marked as one that can fail, and many that can fail are not marked.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Marks each function that is not known to take any value. Optimizers heed the mark too, so call this after them.
void skip_unused_values(Expression& expression);
void skip_unused_values(LogicalOperator& plan);

/// Gives a copy with those marks.
ExpressionPtr skipping_unused_values(const Expression& expression);

}  // namespace lakelet

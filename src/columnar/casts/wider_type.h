// The type of a column to which files or batches give different types.
#pragma once

#include <optional>

#include "columnar/duckdb.h"

namespace lakelet {

/// One of their own kind that holds the values of both: never text for a number. None if there is no such type.
std::optional<LogicalType> wider_type(const LogicalType& a, const LogicalType& b);

}  // namespace lakelet

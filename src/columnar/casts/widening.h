// The changes of type that need no data to be written.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Whether `to` holds every value of `from`, and can be read from the same encoded bytes.
bool can_widen(const LogicalType& from, const LogicalType& to);

/// Whether that also leaves new values the bytes that old ones have, as a key needs.
bool widening_keeps_bytes(const LogicalType& from, const LogicalType& to);

}  // namespace lakelet

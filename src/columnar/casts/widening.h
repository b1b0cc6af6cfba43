// The rules by which one type is wider than another. They look at types alone. Whether a given value fits a type is
// decided in exact_cast.h.
#pragma once

#include <optional>

#include "columnar/duckdb.h"

namespace lakelet {

/// Whether `to` holds every value of `from` and can read its stored bytes, so that no data needs to be rewritten.
bool can_widen(const LogicalType& from, const LogicalType& to);

/// Like `can_widen`, but both types must also encode a value as the same bytes, as a key needs. That rules out DOUBLE.
bool widening_keeps_bytes(const LogicalType& from, const LogicalType& to);

/// Ranks DATE and the timestamps without a zone by their precision, from 1. Any other type gets 0.
int time_precision(const LogicalType& type);

/// The type for a column to which files or batches give both types. It is of their own kind, so never text for a
/// number. Returns nothing if there is no such type.
std::optional<LogicalType> wider_type(const LogicalType& a, const LogicalType& b);

/// Whether `to` is a wider type of the same kind, even if the stored bytes do not carry over, as from DATE to TIMESTAMP
/// or to a struct with more members.
bool is_widening(const LogicalType& from, const LogicalType& to);

/// Whether a column that goes from one type to the other plainly loses range: from text to a number, a time or a truth
/// value, from a float to an integer, or against `can_widen`.
bool is_narrowing(const LogicalType& from, const LogicalType& to);

}  // namespace lakelet

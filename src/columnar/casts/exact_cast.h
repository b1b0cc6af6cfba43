// The one rule by which a user's value gets into a column: it is stored exactly, or it is refused.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Casts `source` to the type of `result`, at every depth, and gives the first row that would fail or change. `result`
/// may then refer to `source`. With `has_offsets`, the source's TIMESTAMPTZ values were given in another zone than UTC,
/// so no type without a zone holds them. `context` needs an open transaction.
std::optional<idx_t> cast_exactly(ClientContext& context, Vector& source, Vector& result, idx_t rows,
                                  bool has_offsets = false);

/// Throws an InvalidInputError that names the value in `row`, its column and the type. `place` may describe the row.
[[noreturn]] void throw_unfit(const Vector& source, idx_t row, const std::string& column, const std::string& place,
                              const LogicalType& type);

}  // namespace lakelet

// Conversions between SQL types and Arrow's, for code that has no lake at hand. Each call takes some milliseconds.
#pragma once

#include <vector>

#include "lakelet/result.h"

namespace lakelet {

/// Returns a stream that has these columns and no rows.
ArrowStream empty_stream(const std::vector<Column>& columns, ArrowTypes types = ArrowTypes::plain);

/// The SQL types of a stream's columns. Its rows are not read.
std::vector<Column> stream_columns(ArrowStream data);

/// The same rows in Arrow's plain types.
ArrowStream with_plain_types(ArrowStream data);

}  // namespace lakelet

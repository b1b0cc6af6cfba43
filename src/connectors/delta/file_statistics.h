// The statistics that the log gives for a new file, by which other readers skip it.
#pragma once

#include "columnar/field.h"

namespace lakelet::delta {

/// Gives the `stats` of an `add` action for a file of these rows, as JSON text.
std::string describe_rows(const Fields& fields, const ColumnDataCollection& rows);

/// A minimum or a maximum as JSON text. None if readers would not agree on it.
std::optional<std::string> bound_text(const duckdb::Value& bound, bool is_maximum);

}  // namespace lakelet::delta

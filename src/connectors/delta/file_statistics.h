// The statistics that the log gives for a new file, by which other readers skip it.
#pragma once

#include "columnar/field.h"

namespace lakelet::delta {

/// As JSON text.
std::string describe_rows(const Fields& fields, const duckdb::ColumnDataCollection& rows);

}  // namespace lakelet::delta

// A file's statistics as a checkpoint may hold them: in `stats_parsed`, a struct of the table's own types.
#pragma once

#include "connectors/delta/schema.h"

namespace lakelet::delta {

LogicalType statistics_type(const DeltaSchema& schema);

/// From the JSON text of an `add`. What that lacks, or gives in another type, is NULL.
duckdb::Value parse_statistics(const std::string& text, const LogicalType& type);

/// The other way, for a struct of any writer. It leaves out what JSON has no agreed form for.
std::string statistics_text(const duckdb::Value& parsed);

}  // namespace lakelet::delta

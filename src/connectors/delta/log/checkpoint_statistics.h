// A file's statistics as a checkpoint may hold them: in `stats_parsed`, a struct of the table's own types.
#pragma once

#include "connectors/delta/schema.h"

namespace lakelet::delta {

LogicalType statistics_type(const DeltaSchema& schema);

/// Parses the `stats` of an `add` into a struct of `type`. What the text lacks, or gives in another type, is NULL.
duckdb::Value parse_statistics(const std::string& text, const LogicalType& type);

/// Turns any writer's `stats_parsed` into JSON text. It leaves out the values for which JSON has no agreed form.
std::string statistics_text(const duckdb::Value& parsed);

}  // namespace lakelet::delta

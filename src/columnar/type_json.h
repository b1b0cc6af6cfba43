// Column types as the log stores them. The form is Lakelet's own, so that it outlives any one version of DuckDB.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Throws UnsupportedError for a type that no column can have, such as an aggregate's state.
Json type_to_json(const LogicalType& type);
LogicalType type_from_json(const Json& json);

/// Unlike DuckDB's `==`, this tells collations apart.
bool same_type(const LogicalType& a, const LogicalType& b);

}  // namespace lakelet

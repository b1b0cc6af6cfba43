// Turns a user's filter and values into SQL, in which they stay values.
#pragma once

#include "catalog/snapshot.h"
#include "lakelet/filter.h"

namespace lakelet {

std::string literal_sql(duckdb::ClientContext& context, const Literal& value);

/// One expression in parentheses; none for all rows. Conditions are checked against the table's columns.
std::optional<std::string> filter_sql(duckdb::ClientContext& context, const Filter& filter, const Relation& table);

}  // namespace lakelet

// Turns a user's filter and values into SQL, in which they stay values.
#pragma once

#include "catalog/snapshot.h"
#include "lakelet/filter.h"

namespace lakelet {

std::string literal_sql(ClientContext& context, const Literal& value);

/// The filter as one expression in parentheses, or nothing if all rows pass. Conditions are checked against the table.
std::optional<std::string> filter_sql(ClientContext& context, const Filter& filter, const Relation& table);

}  // namespace lakelet

// Turns a user's `partition_by` and clustering options into a table's Layout.
#pragma once

#include "lakelet/options.h"
#include "table/schema.h"

namespace lakelet {

/// Throws InvalidInputError if the options do not fit the table's columns. `table_name` is for messages.
Layout make_layout(const std::string& table_name, const Schema& schema, const TableOptions& options);

}  // namespace lakelet

// The table function table_changes('name', after, up_to). Without `up_to`, it goes on to the latest version.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

void register_table_changes(duckdb::DatabaseInstance& instance);

}  // namespace lakelet

// Compacts and clusters one table, in steps that are committed one by one beside other writers.
#pragma once

#include "query/database.h"

namespace lakelet {

/// Returns the versions that it committed. A step whose files another writer rewrites first is planned again.
std::vector<Version> maintain_table(const DatabasePtr& database, const std::string& table_id);

}  // namespace lakelet

// Compacts and clusters one table, in steps that are committed one by one beside other writers.
#pragma once

#include "query/database.h"

namespace lakelet {

/// Gives the versions that it made. A step whose files another writer rewrites first is planned again.
std::vector<Version> maintain_table(const DatabasePtr& database, const std::string& table_id);

}  // namespace lakelet

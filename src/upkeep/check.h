// Reads and checksums everything that is reachable.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Returns one line for each damaged or missing object.
std::vector<std::string> check_lake(Session& session);

}  // namespace lakelet

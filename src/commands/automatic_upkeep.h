// The upkeep that refreshes and runs do by themselves, in rounds of bounded size. A round deletes the state that no
// head needs. If the lake has a retention, it also expires old versions and collects what they leave.
#pragma once

#include "query/database.h"

namespace lakelet {

/// Does a round if one is due. A failure is returned as a notice, and not thrown, since the caller has committed.
std::vector<std::string> run_due_upkeep(const DatabasePtr& database);

}  // namespace lakelet

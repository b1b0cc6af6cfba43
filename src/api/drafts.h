// Publishes the drafts that a Table's writes give.
#pragma once

#include "query/results/rows.h"
#include "query/results/table_state.h"

namespace lakelet {

/// Tables that are no drafts, as a write with no effect gives them, are passed over.
Version commit_drafts(Session& session, const std::vector<const Table::State*>& tables,
                      const std::optional<std::string>& message);

}  // namespace lakelet

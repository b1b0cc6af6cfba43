// Tells which indexes the tables have, and which views share each, for `status` and `explain`.
#pragma once

#include "catalog/snapshot.h"
#include "lakelet/overview.h"
#include "plan/plan.h"

namespace lakelet {

/// Indexes by the name of their table. Those that it declares come before those that views keep.
using IndexListing = std::map<std::string, std::vector<IndexOverview>, NameOrder>;

IndexListing list_indexes(const Snapshot& snapshot);

/// Says for `explain` how a join fetches its rows, and which other views share the index. Empty for any other node.
std::string describe_fetching(const Snapshot& snapshot, const IndexListing& listing, const Relation& view,
                              const Node& node);

}  // namespace lakelet

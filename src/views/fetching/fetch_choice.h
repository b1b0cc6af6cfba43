// Chooses, before a build, the sides of a view's joins that are fetched from their tables and not kept.
//
// Fetching a row costs many times what reading a kept one does, but a fetched side needs no sort, no merging and little
// room. So it suits a large side that meets a much smaller one, as facts meet a dimension: that seldom changes. It also
// suits large tables that meet on their primary keys, as orders meet their lines. Those need no further index, and
// mostly change together, so that the fetch finds new rows or none.
#pragma once

#include "plan/plan.h"
#include "query/session.h"
#include "views/fetching/shared_indexes.h"

namespace lakelet {

std::vector<FetchedSide> choose_fetched_sides(Session& session, const Plan& plan, const ViewDefinition& definition,
                                              Borrowing borrowing);

/// Whether the inputs have grown so that a side is worth fetching which was not when the view was planned.
bool has_new_side_to_fetch(Session& session, const Plan& plan, const ViewDefinition& definition);

}  // namespace lakelet

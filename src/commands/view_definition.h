// Defines one materialized view, outside of a refresh.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

/// Makes the name canonical, fills in the time zone, and refuses a name that a table or a source has.
void complete_specification(Session& session, ViewSpecification& view);

/// `origins` says where each view of a cycle is defined. The last one reads the first.
[[noreturn]] void throw_view_cycle(const std::vector<std::string>& origins);

/// Creates or replaces the view, and fills it from its inputs as they are. The commit runs its checks.
/// With `full`, it is computed anew even if its definition is as it was.
ViewReport define_view(Session& session, ViewSpecification view, bool replace, bool full = false);

/// Refuses a cycle that a view closes by taking a name which other views already read, as broken ones do.
void check_new_names_for_cycles(const Session& session);

}  // namespace lakelet

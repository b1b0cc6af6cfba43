// Finds what a view reads, so that a refresh can bring that up to date first.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

/// Adds the names of the plain views among `uses`, and the keys of the macros and types.
NameSet with_uses(NameSet names, const ObjectUses& uses);

/// Brings a name up to date if it needs that, and returns whether it did.
using VisitName = std::function<bool(const std::string& name)>;

/// Visits all that the view reads, and returns those names, with the keys of the macros and types that it uses.
/// `may_edit_objects` says that visits can replace plain views, so that what the view read before is no guide.
NameSet visit_inputs(Session& session, const ViewSpecification& view, bool may_edit_objects, const VisitName& visit);

}  // namespace lakelet

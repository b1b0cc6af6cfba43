// How a change to its inputs' columns bears on a view.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

/// Records in the definition what its query means now: its `binding`, and each input's `columns`.
void record_binding(Session& session, const ViewSpecification& view, ViewDefinition& definition);

/// Returns the first input whose columns are not those that the definition records, or null if there is none.
const ViewInput* find_altered_input(const Snapshot& snapshot, const ViewDefinition& definition);

/// Refuses the transaction if it drops, replaces or alters an input so that the view cannot be refreshed, or loses a
/// column that it reads or gives.
void check_inputs_still_fit(Session& session, const Relation& view);

}  // namespace lakelet

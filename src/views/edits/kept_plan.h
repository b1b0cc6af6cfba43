// Finds the edits that cost a view nothing: those after which its rows and its state are still what a build would give.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

/// Compares the settings that shape the state in ways that the plan does not show.
bool keeps_state_alike(const ViewSettings& a, const ViewSettings& b);
/// Whether both plans read the same fields of the same tables, whatever those are called.
bool reads_same_fields(const ViewDefinition& a, const ViewDefinition& b);

/// Returns the stored definition with the new settings, if they differ only in what means nothing to the plan, such as
/// a comment in the query. Nothing is planned.
std::optional<ViewDefinition> reworded_definition(const Snapshot& snapshot, const ViewSpecification& view);

/// Plans the view anew, and returns the new definition if its plan does just what the stored one does. The view's
/// columns then get their new names. The connection must have the view's settings.
std::optional<ViewDefinition> definition_with_same_plan(Session& session, const ViewSpecification& view);

/// What the changes of its inputs mean to a view that is recomputed.
struct InputEdits {
  /// Whether an input is a view that was edited, so that some of this one's columns may have stayed as they were.
  bool is_any = false;
  /// Set if no change touches a column that the query names: the definition, which has noted the inputs' columns.
  std::optional<ViewDefinition> untouched{};
};

/// The connection must have the view's settings.
InputEdits find_input_edits(Session& session, const ViewSpecification& view);

/// Whether the history is that of a view, and an edit has changed some of its columns in place.
bool has_edited_values(const Relation& input, const TableHistory& history);

}  // namespace lakelet

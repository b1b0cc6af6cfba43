// Gives the table of an edited view its new rows and columns in place. A row that stays keeps its id, and only its
// values in the changed and the added columns are written, so that a reader of the other columns has nothing to do.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// Gives the view's table another schema, if it differs. Any column that is new must have its values in `change`.
void alter_view_table(Session& session, const std::string& name, Schema schema, Change change = {});

/// Takes the transaction back to `before`, and writes only what differs between the view's table then and now. The
/// report's counts of rows become those of that difference.
void restate_as_edit(Session& session, Writes before, ViewReport& report);

/// Has `fill` write the view's rows into an empty table of `schema`, and restates that as an edit of its own table.
void rewrite_view_table(Session& session, Schema schema, const std::function<void()>& fill, ViewReport& report);

}  // namespace lakelet

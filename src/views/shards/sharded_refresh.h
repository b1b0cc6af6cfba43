// Takes a sharded view through its stages, on the lake's threads or wherever the session's `run_tasks` sends the work,
// and adds what the tasks wrote to the transaction.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"
#include "views/view_inputs.h"

namespace lakelet {

/// Moves `view.state` on, and adds to the report of that view. Says whether the view's rows changed.
bool refresh_shards(Session& session, const Plan& plan, const InputChanges& inputs, Timestamp now, View& view,
                    ViewReport& report);

}  // namespace lakelet

// Takes a sharded view through its stages, on the lake's threads or wherever the session's `run_tasks` sends the work,
// and adds what the tasks wrote to the transaction.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"
#include "views/view_change.h"

namespace lakelet {

/// Updates `view.state`, and adds to the view's report.
void refresh_shards(Session& session, const Plan& plan, const InputChanges& inputs, Timestamp now, View& view,
                    ViewReport& report, OutputProgress* progress);

}  // namespace lakelet

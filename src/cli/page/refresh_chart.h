// A bar chart of how long each of a view's refreshes took.
#pragma once

#include "cli/page/html.h"
#include "lakelet/history.h"

namespace lakelet::cli {

/// `refreshes` is newest first.
Html render_refresh_chart(const std::vector<RefreshInfo>& refreshes);

}  // namespace lakelet::cli

// A bar for each of a view's refreshes, as high as it took long.
#pragma once

#include "cli/page/html.h"
#include "lakelet/history.h"

namespace lakelet::cli {

/// `refreshes` is newest first.
Html render_refresh_chart(const std::vector<RefreshInfo>& refreshes);

}  // namespace lakelet::cli

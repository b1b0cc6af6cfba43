// The graph of a lake's parts, from left to right.
#pragma once

#include "cli/page/html.h"
#include "lakelet/overview.h"

namespace lakelet::cli {

Html render_graph(const Overview& overview);

}  // namespace lakelet::cli

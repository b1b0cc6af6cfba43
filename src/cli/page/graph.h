// The graph of a lake's parts, from left to right.
#pragma once

#include "cli/page/html.h"
#include "lakelet/overview.h"

namespace lakelet::cli {

/// For each part, how many lie on the longest path that leads to it. Steps can form a cycle, which is cut somewhere.
std::vector<std::size_t> depths_of(const Overview& overview);

Html render_graph(const Overview& overview);

}  // namespace lakelet::cli

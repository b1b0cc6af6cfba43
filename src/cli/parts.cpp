#include "cli/parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace lakelet::cli {

std::vector<std::size_t> depths_of(const Overview& overview) {
  std::vector<std::size_t> depths(overview.parts.size());
  std::vector<bool> is_reached(depths.size());
  const std::function<void(std::size_t)> reach = [&](std::size_t part) {
    if (is_reached[part]) return;
    is_reached[part] = true;
    std::size_t depth = 0;
    for (const std::size_t input : overview.parts[part].inputs) {
      reach(input);
      depth = std::max(depth, depths[input] + 1);
    }
    depths[part] = depth;
  };
  for (std::size_t part = 0; part < depths.size(); ++part) reach(part);
  return depths;
}

std::vector<std::size_t> in_dependency_order(const Overview& overview) {
  std::vector<std::size_t> order(overview.parts.size());
  std::iota(order.begin(), order.end(), 0);
  const std::vector<std::size_t> depths = depths_of(overview);
  std::ranges::stable_sort(order, {}, [&](std::size_t part) { return depths[part]; });
  return order;
}

std::string status_of(const PartOverview& part) {
  if (!part.behind.empty()) return fmt::format("stale: behind {}", fmt::join(part.behind, ", "));
  if (part.stale) return "stale: an input is";
  return part.kind == PartKind::view || part.kind == PartKind::step ? "up to date" : "";
}

}  // namespace lakelet::cli

#include "cli/parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>

#include "lakelet/report.h"

namespace lakelet::cli {
namespace {

std::string staleness_of(const PartOverview& part) {
  const auto& [stale, behind, reason, unchecked, broken] = part.status;
  if (broken) return "broken: " + broken->substr(0, broken->find('\n'));
  if (!behind.empty()) return fmt::format("stale: behind {}", fmt::join(behind, ", "));
  if (stale) return "stale: " + reason.value_or("an input is");
  if (part.kind == PartKind::table || part.kind == PartKind::sink) return "";
  if (unchecked.empty()) return "up to date";
  if (unchecked.contains(part.name)) return "unknown: " + unchecked.at(part.name);
  return fmt::format("unknown: it depends on {}", fmt::join(std::views::keys(unchecked), ", "));
}

}  // namespace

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

std::uint64_t warnings_of(const PartOverview& part) {
  return std::ranges::count_if(part.checks,
                               [](const CheckOverview& check) { return check.failing_rows.value_or(0) != 0; });
}

std::string status_of(const PartOverview& part) {
  const std::uint64_t warnings = warnings_of(part);
  const std::string held =
      part.held_log_bytes ? "; its slot holds " + format_size(*part.held_log_bytes) + " of log" : "";
  return staleness_of(part) + held + (warnings == 0 ? "" : "; " + format_count(warnings, "warning"));
}

std::string status_of(const CheckOverview& check) {
  if (!check.failing_rows) return "not yet run";
  const std::string outcome =
      *check.failing_rows == 0 ? "passed" : format_count(*check.failing_rows, "row") + " failed";
  return check.stale ? outcome + ", before the latest changes" : outcome;
}

std::vector<StoragePart> storage_parts(const StorageUse& use) {
  return {{"table_bytes", "tables", use.table_bytes},
          {"state_bytes", "views' state", use.state_bytes},
          {"history_bytes", "history", use.history_bytes},
          {"log_bytes", "log", use.log_bytes},
          {"garbage_bytes", "garbage, which gc frees", use.garbage_bytes},
          {"unsorted_bytes", "older history or garbage", use.unsorted_bytes, true},
          {"other_bytes", "writes in flight, other files", use.other_bytes, true}};
}

}  // namespace lakelet::cli

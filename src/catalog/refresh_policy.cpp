// The names of the refresh policies, which users write and the log stores, and of the modes in reports.
#include <fmt/format.h>

#include "lakelet/error.h"
#include "lakelet/report.h"

namespace lakelet {

std::string to_string(RefreshPolicy policy) {
  if (policy == RefreshPolicy::automatic) return "auto";
  return policy == RefreshPolicy::incremental ? "incremental" : "full";
}

RefreshPolicy parse_refresh_policy(const std::string& text) {
  for (const RefreshPolicy policy : {RefreshPolicy::automatic, RefreshPolicy::incremental, RefreshPolicy::full}) {
    if (text == to_string(policy)) return policy;
  }
  throw InvalidInputError(fmt::format("refresh cannot be {:?}", text), R"(use "auto", "incremental" or "full")");
}

std::string to_string(RefreshMode mode) {
  if (mode == RefreshMode::unchanged) return "unchanged";
  return mode == RefreshMode::incremental ? "incremental" : "full";
}

}  // namespace lakelet

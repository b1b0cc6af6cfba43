// Works out which of a plan's state no change can touch any more, once one input's changes are bounded in time.
#pragma once

#include "index/run.h"
#include "plan/retirement/watermarks.h"

namespace lakelet {

/// The entries of an index whose key has a value below `watermark` in that column.
struct RetiredEntries {
  std::size_t column = 0;
  duckdb::Value watermark;
  MergeRule rule = MergeRule::sum;
};

struct Retirement {
  /// What each index may retire, by its number. Which indexes and columns these are does not depend on the time.
  std::map<std::size_t, RetiredEntries> indexes{};
  /// Watermarks of other inputs, which a join ties to the bounded one. A change below one could need retired state.
  std::map<InputField, duckdb::Value> tied_watermarks{};
};

/// Assumes that no change of `bounded` is before `earliest`. Returns nothing if that time is too extreme to work with.
std::optional<Retirement> plan_retirement(const Calendar& calendar, const Plan& plan, InputField bounded,
                                          Nanoseconds earliest);

}  // namespace lakelet

// What comparing views with their recomputed queries tells the caller.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/result.h"

namespace lakelet {

struct ViewVerification {
  std::string name;
  /// The wrong rows, if any. `_weight` is positive where the view holds too many, and negative where it lacks some.
  std::optional<Result> differences{};
  std::uint64_t differing_rows = 0;
  /// For a view that is right: the rows in which it differs from DuckDB's answer because ties fell differently.
  std::uint64_t tied_rows = 0;
  /// Why it could not be compared, such as a call of random().
  std::optional<std::string> skipped{};
};

struct Verification {
  std::vector<ViewVerification> views{};

  bool ok() const;
};

std::string to_string(const Verification& verification);

}  // namespace lakelet

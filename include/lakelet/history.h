// What a lake tells about its past.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lakelet/options.h"

namespace lakelet {

struct CommitInfo {
  Version version = 0;
  Timestamp time;
  /// The kind of commit, such as "append" or "refresh".
  std::string operation;
  std::optional<std::string> message;
  /// The tables, views and sources that it touched.
  std::vector<std::string> tables;
};

struct TableSnapshot {
  Version version = 0;
  Timestamp timestamp;
  std::string operation;
  std::uint64_t row_count = 0;
};

/// What one commit did to a view.
struct RefreshInfo {
  Version version = 0;
  Timestamp time{};
  /// Whether the view was computed from scratch, and not incrementally.
  bool is_full = false;
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  /// How long the refresh took, not counting its commit.
  double seconds = 0;
};

/// A point in the past, given as a time or as an age.
using Cutoff = std::variant<Timestamp, std::chrono::microseconds>;

}  // namespace lakelet

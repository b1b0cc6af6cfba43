// Forgetting a lake's past, and deleting the files that only the past needed.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "lakelet/history.h"

namespace lakelet {

struct CollectionOptions {
  /// How long a file stays after it became unreachable, so that readers which still use it can finish.
  std::chrono::microseconds grace_period = std::chrono::hours(1);
  /// Whether to count the garbage without deleting it.
  bool dry_run = false;
  /// If it is set, older versions are first forgotten, as by `expire_snapshots`. A dry run only counts those too.
  std::optional<Cutoff> older_than{};
};

/// How many objects of each kind were deleted.
struct Collected {
  /// Parquet files, runs and what goes with them.
  std::uint64_t data = 0;
  std::uint64_t blobs = 0;
  /// Records of commits that were deleted or shrunk.
  std::uint64_t records = 0;
  std::uint64_t checkpoints = 0;
  /// Leases and half-written records of processes that died.
  std::uint64_t leftovers = 0;
  /// The total size of all these objects.
  std::uint64_t bytes = 0;

  /// How many versions `older_than` expired.
  std::uint64_t expired = 0;
  /// The objects that nothing needs any more, but that stay until the grace period has passed.
  std::uint64_t held_back = 0;
  std::uint64_t held_back_bytes = 0;

  std::uint64_t objects() const { return data + blobs + records + checkpoints + leftovers; }
};

/// Parses an age such as "30d": a number, and one of s, m, h, d and w. Throws InvalidInputError for any other text.
std::chrono::microseconds parse_age(const std::string& text);

}  // namespace lakelet

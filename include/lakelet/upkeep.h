// Forgetting a lake's past, and deleting the files that only the past needed.
#pragma once

#include <chrono>
#include <cstdint>

#include "lakelet/history.h"

namespace lakelet {

struct CollectionOptions {
  /// How long a file stays after it became unreachable, for the sake of readers that are still at it.
  std::chrono::microseconds grace_period = std::chrono::hours(1);
  /// Whether only to count.
  bool dry_run = false;
};

/// How many objects of each kind were deleted.
struct Collected {
  /// Parquet files, runs and what goes with them.
  std::uint64_t data = 0;
  std::uint64_t blobs = 0;
  /// Expired commits that were shrunk to a stub.
  std::uint64_t records = 0;
  std::uint64_t checkpoints = 0;
  /// Leases and half-written records of processes that died.
  std::uint64_t leftovers = 0;
};

}  // namespace lakelet

// Gathers the ranges of extents that are about to be read, so that a remote store can fetch them side by side. It is
// only a hint: no read depends on it, and each is checked as it would be without it.
#pragma once

#include "store/staging.h"

namespace lakelet {

class Prefetch {
 public:
  explicit Prefetch(Staging& staging)
      : store_(staging.store()), is_useful_(staging.uses_cache && staging.store().is_remote()) {}

  /// Whether announcing saves any waiting. If not, `add` does nothing, and working out the ranges is wasted.
  bool is_useful() const { return is_useful_; }

  /// Whether the extent is in the store, and not in memory or in a temporary file.
  static bool is_stored(const Extent& extent);

  /// Adds as much of that range as lies within the extent.
  void add(const Extent& extent, std::uint64_t offset = 0, std::uint64_t size_bytes = UINT64_MAX);
  /// Fetches the ranges that were added since the last call.
  void run();

 private:
  ObjectStore& store_;
  bool is_useful_;
  std::vector<ObjectRange> ranges_;
};

}  // namespace lakelet

// Extents in unnamed temporary files, for work that does not fit in memory.
#pragma once

#include <mutex>
#include <vector>

#include "store/extent.h"
#include "store/file.h"

namespace lakelet {

/// Thread-safe. It has as many files as it has had writers at once.
class SpillFile final : public Extents {
 public:
  ExtentReader open(const Extent& extent) override;
  std::unique_ptr<ExtentWriter> create(const std::string& suffix) override;

  /// Whether an extent is in temporary files, and not in the lake.
  static bool holds(const Extent& extent);

 private:
  class Writer;

  std::mutex mutex_;
  std::vector<std::shared_ptr<File>> files_;
  std::vector<std::size_t> idle_;
};

}  // namespace lakelet

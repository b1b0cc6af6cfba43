// The engine's spilling sort, for a writer that has no lake.
#pragma once

#include "connectors/delta/new_files.h"
#include "index/sorter.h"
#include "store/leases.h"

namespace lakelet::delta {

/// Adds up the copies of each row, in bounded memory.
class KeySorter {
 public:
  KeySorter(DeltaFolder& folder, duckdb::ClientContext& context)
      : leases_(folder.store(), folder.environment()),
        staging_(folder.store(), folder.environment(), leases_),
        workspace_{context, staging_, cache_, budget_, threads_, cancellation_, folder.environment().tuning},
        sorter_(workspace_, MergeRule::sum) {}

  void add(ByteView key, std::int64_t copies) { sorter_.add({key, {}, copies}); }

  /// Writes the rows as files and leaves the sorter empty. Gives a key with fewer than no copies, if there is one.
  std::optional<Bytes> write(NewFiles& files) {
    std::optional<Bytes> overdrawn;
    sorter_.drain([&](const Entry& entry) {
      if (entry.weight < 0) overdrawn = entry.key;
      for (std::int64_t copy = 0; copy < entry.weight && !overdrawn; ++copy) files.add_row(entry.key);
    });
    files.end_file();
    return overdrawn;
  }

 private:
  /// `sort_bytes` is the limit.
  class OpenBudget final : public MemoryBudget {
   public:
    bool try_take(std::size_t /*bytes*/) override { return true; }
    void give_back(std::size_t /*bytes*/) override {}
  };

  /// A sort that is drained spills only to a temporary file, so nothing is ever staged.
  Leases leases_;
  Staging staging_;
  Cache cache_{1 << 20};
  OpenBudget budget_;
  Threads threads_{1};
  Cancellation cancellation_{nullptr};
  Workspace workspace_;
  Sorter sorter_;
};

}  // namespace lakelet::delta

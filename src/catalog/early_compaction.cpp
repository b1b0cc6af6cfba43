#include "catalog/early_compaction.h"

#include "table/commit_compaction.h"

namespace lakelet {

const EarlyCompaction::Share* EarlyCompaction::share_of(const TableVersion& table) const {
  const auto found = std::ranges::find_if(shares_, [&](const Share& share) {
    return share.table->id == table.id && share.table->version == table.version;
  });
  return found != shares_.end() ? &*found : nullptr;
}

void EarlyCompaction::start(const Writes& writes) {
  for (const auto& [name, write] : writes.relations) {
    if (!workspace_.threads.has_spare()) return;
    if (write.changes.empty() || write.is_new() || share_of(*write.table) != nullptr ||
        !has_long_compaction(workspace_.tuning, *write.table) || bears_on_compaction(workspace_.tuning, write.changes))
      continue;
    Share& share = shares_.emplace_back(workspace_, write.table);
    const auto compact = [this, &share] {
      try {
        share.compacted = compact_on_commit(workspace_, *share.table, {});
      } catch (const std::exception&) {
        // The commit tries again, and reports an error that is still there.
        share.compacted.reset();
      }
    };
    if (!share.job.try_start(compact)) shares_.pop_back();
  }
}

void EarlyCompaction::wait() {
  for (Share& share : shares_) share.job.wait();
}

std::optional<TableVersion> EarlyCompaction::find(const TableVersion& table, const Changes& coming) const {
  const Share* share = share_of(table);
  return share != nullptr && !bears_on_compaction(workspace_.tuning, coming) ? share->compacted : std::nullopt;
}

}  // namespace lakelet

// What views that are refreshed together would each do alike: reading an input's change, and bringing an index up to
// date. The first view to need such a thing does it, and the others wait for it. No input may change meanwhile.
#pragma once

#include <list>
#include <mutex>

#include "base/concurrency/cancellable_lock.h"
#include "catalog/pending_commit.h"
#include "dataflow/buffered_change.h"

namespace lakelet {

/// Thread-safe.
class SharedWork {
 public:
  SharedWork(const PendingCommit& transaction, const Tuning& tuning, const std::vector<const View*>& views);

  /// Gives `sink` those fields of the table's change since `position`. Returns false, and gives nothing, if no other
  /// view reads that change, or if it is so large that keeping it would cost more than reading it again.
  bool try_read_change(Workspace& workspace, const std::string& table_id, const ReadPosition& position,
                       const FieldIds& fields, const ChangeSink& sink);

  struct UpdatedIndex {
    Index runs;
    std::uint64_t rows_read = 0;
  };
  /// Gives that side's index for its table's present version, which `update` makes the first time. Its rows count for
  /// the first of the views that have it, whichever did the work, so that reports do not depend on a race.
  UpdatedIndex index(const View& view, const FetchedSide& side, const std::function<UpdatedIndex()>& update);

 private:
  template <class Value>
  class Once {
   public:
    /// If `make` throws, as when its view has overrun a budget, the next caller tries again.
    const Value& get(const std::function<Value()>& make) {
      const CancellableLock lock(mutex_);
      if (!value_) value_.emplace(make());
      return *value_;
    }

   private:
    std::mutex mutex_;
    std::optional<Value> value_;
  };

  struct SharedChange {
    TableHistory history;
    ReadPosition position;
    /// The fields that the history patches. A view that reads none of them is spared the patched rows.
    FieldIds patched;
    /// All the fields of its readers.
    FieldIds fields;
    Once<BufferedChange> rows{};
  };

  struct SharedIndex {
    const ViewDefinition* first_view;
    Once<UpdatedIndex> updated{};
  };

  SharedIndex& index_of(const View& view, const FetchedSide& side);
  void add_change(const TableHistory& history, const ReadPosition& position, const std::vector<FieldIds>& readers);

  std::list<SharedChange> changes_;
  std::mutex mutex_;
  std::map<std::tuple<std::string, FieldIds, FieldIds>, SharedIndex> indexes_;
};

}  // namespace lakelet

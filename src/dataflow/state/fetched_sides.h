// The sides of joins that keep no rows. When the other side changes, the rows of its keys are fetched from a table.
//
// Rule:  old(side) = new(side) − Δ(side), under those keys. The new rows are found from the top down: an index gives
//        the table's rows, which pass through the operators above, and each join on the way probes its other side.
//        So only rows that the tables have now are ever evaluated, however far the view has lagged.
// State: an index of the table: the join's key, and then the primary key. Views share it. None is needed if the
//        primary key starts with the join's.
// Cost:  for each fetched row, a probe of that index and of the key index, and a read from a page.
#pragma once

#include <list>

#include "dataflow/state/hashed_rows.h"
#include "dataflow/state/keyed_input.h"
#include "plan/fetching.h"

namespace lakelet {

class FetchedSides {
 public:
  struct Side : FetchableSide {
    /// The table as it is after the change.
    TablePtr table{};
    bool has_index = true;
    /// Unset if only the new one is at hand, as with an index that the table declares.
    std::optional<Index> old_index{};
    /// It may have to wait for another thread.
    std::function<const Index&()> new_index{};
    /// If a build holds the side in memory and finds fewer rows than this, it keeps the side after all.
    std::uint64_t least_rows = 0;
  };

  /// A join's other side in a first build.
  struct Built {
    RunPtr rows;
    /// Null if the rows do not fit in memory.
    std::unique_ptr<HashedRows> hashed;
  };

  /// If both sides of a join are fetched, the one that is added first streams.
  void add(Side side) { sides_.push_back(std::move(side)); }
  /// Returns null if that side is kept.
  const Side* find(const Node& join, std::size_t side) const;
  const Side* find(std::size_t state) const;
  /// The side whose rows stream past the other's. Returns null if the node is no join with a fetched side.
  const Side* streamed_side(const Node& node) const;

  /// Runs the other side, and stores it if it is kept, the first time that it is called. After that, any thread may
  /// call it.
  const Built& build_other_side(Dataflow& flow, const Side& side);
  /// Notes the rows that a side which is kept has after its change, since the joins above may fetch through it.
  void note_rows(std::size_t state, Index rows) { kept_rows_[state] = std::move(rows); }

  /// Gives runs that have the side's old rows under each key of `other_change`. Either change may be null.
  Index old_rows(Dataflow& flow, const Side& side, const RunPtr& own_change, const RunPtr& other_change) const;
  /// Gives runs that have the new rows of a join's side, kept or not, under each key of `other_rows`.
  Index new_rows(Dataflow& flow, const Node& join, std::size_t side, const RunPtr& other_rows) const;

 private:
  std::list<Side> sides_;
  std::map<const Node*, Built> built_;
  std::map<std::size_t, Index> kept_rows_;
};

}  // namespace lakelet

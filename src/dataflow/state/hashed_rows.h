// The rows of a join's small side in memory, so that a first build can stream the large side past them unsorted.
#pragma once

#include "dataflow/dataflow.h"
#include "dataflow/state/key_numbers.h"

namespace lakelet {

/// Several threads may probe it at once.
class HashedRows {
 public:
  /// Loads the run, which may be null, as that side of the join. Returns null if it does not fit in memory.
  static std::unique_ptr<HashedRows> load(Workspace& workspace, const Node& join, std::size_t side, const RunPtr& run);

  HashedRows(Workspace& workspace, const Node& join, std::size_t side);

  /// Joins rows of the other side to these, and pads those without a partner if the join keeps them.
  void probe(DataChunk& rows, const Weight* weights, const ChangeSink& sink) const;

 private:
  static constexpr std::uint32_t no_key = UINT32_MAX;

  void add_rows(Workspace& workspace, const RunPtr& run, std::size_t count);
  void number_keys();
  /// Gives the number of each row's key, or `no_key`.
  void find_keys(DataChunk& rows, std::uint32_t* numbers) const;

  const Types& types_;
  std::size_t key_size_;
  bool is_left_;
  bool pads_;
  MemoryReservation reservation_;

  /// The rows in the order of their keys, and then one of NULLs.
  std::vector<Vector> columns_;
  std::vector<Weight> weights_;
  /// The first row of each key, and then the number of rows.
  std::vector<std::uint32_t> starts_;
  KeyNumbers keys_;
  /// Takes the place of `keys_` for a single integer with few gaps: the number of each key from `least_key_` on.
  std::vector<std::uint32_t> dense_keys_;
  std::int64_t least_key_ = 0;
};

}  // namespace lakelet

// The rows of a join's small side in memory, so that the large side, or its change, can stream past them unsorted.
#pragma once

#include "dataflow/dataflow.h"
#include "dataflow/state/key_numbers.h"

namespace lakelet {

/// Several threads may probe it at once.
class HashedRows {
 public:
  /// Loads the runs as that side of the join. Returns null if they do not fit in memory.
  static std::unique_ptr<HashedRows> load(Workspace& workspace, const Node& join, std::size_t side, const Index& runs);
  /// Gives that side from the lake's cache, for a change of the other side with about `probes` rows. It loads it only
  /// once probing these same runs has cost as much as that does, and else returns null.
  static std::shared_ptr<const HashedRows> find_cached(Dataflow& flow, const Node& join, std::size_t side,
                                                       const Index& runs, std::uint64_t probes);

  HashedRows(Workspace& workspace, const Node& join, std::size_t side);

  /// Joins rows of the other side to these, and pads those without a partner if the join keeps them.
  void probe(DataChunk& rows, const Weight* weights, const ChangeSink& sink) const;

 private:
  static constexpr std::uint32_t no_key = UINT32_MAX;

  /// A column as a dictionary, so that the operators above work on each value once.
  struct Column {
    /// Keeps each value once, unless there are too many.
    void drop_repeats();
    /// Gives the values of those rows.
    Vector select(const SelectionVector& rows, idx_t count) const;

    duckdb::buffer_ptr<duckdb::VectorChildBuffer> values;
    /// The place of each row's value. It is empty while that is the row's own number.
    std::vector<std::uint16_t> places{};
  };

  void add_rows(Workspace& workspace, const Index& runs);
  void number_keys();
  std::size_t size_bytes() const;
  /// Gives the number of each row's key, or `no_key`.
  void find_keys(DataChunk& rows, std::uint32_t* numbers) const;

  Types types_;
  std::size_t key_size_;
  bool is_left_;
  bool pads_;
  MemoryReservation reservation_;

  /// The rows in the order of their keys, and then one of NULLs.
  std::vector<Column> columns_;
  std::vector<Weight> weights_;
  /// The first row of each key, and then the number of rows.
  std::vector<std::uint32_t> starts_;
  /// Whether each key has one row, of weight 1. A key's number is then that of its row.
  bool has_unique_keys_ = false;
  KeyNumbers keys_;
  /// Takes the place of `keys_` for a single integer with few gaps: the number of each key from `least_key_` on.
  std::vector<std::uint32_t> dense_keys_;
  std::int64_t least_key_ = 0;
};

}  // namespace lakelet

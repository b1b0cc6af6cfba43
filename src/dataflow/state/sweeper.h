// Takes retired entries out of a view's state.
//
// Rule:  an index is not ordered by time, so it is swept whole, in steps like any merge. A sweep starts once a quarter
//        of the entries are retired or new. Retired entries that wait for it are whole, and change no result.
// State: for each index, a sample of its entries' times, and the floor of its last sweep.
// Cost:  a few entries rewritten for each that was ever added.
#pragma once

#include "index/merging.h"
#include "plan/retirement/retirement.h"

namespace lakelet {

/// A Floor, to be compared with encoded values.
Bytes encode_floor(const duckdb::Value& floor);
bool is_below(ByteView value, ByteView floor);

/// What is remembered of one index from refresh to refresh.
struct SweepNotes {
  struct Sample {
    Bytes value;
    /// How many added entries it stands for.
    std::uint64_t entries = 0;
  };

  /// Empty before the first sweep.
  Bytes floor;
  std::vector<Sample> samples;
};

class Sweeper {
 public:
  /// `notes` is by the index's number, and is kept up to date.
  Sweeper(Workspace& workspace, Retirement retirement, std::map<std::size_t, SweepNotes>& notes)
      : workspace_(workspace), retirement_(std::move(retirement)), notes_(notes) {}

  bool covers(std::size_t number) const { return retirement_.indexes.contains(number); }
  /// Like `add_run` of index/merging.h.
  void add_run(std::size_t number, Index& index, RunPtr run);
  /// After the operators have run: takes a step in each sweep, having started those that are due if it may.
  void sweep(std::vector<Index>& state, bool may_start);

 private:
  void take_step(std::size_t number, Index& index, std::uint64_t added_bytes);

  Workspace& workspace_;
  Retirement retirement_;
  std::map<std::size_t, SweepNotes>& notes_;
  /// In this refresh.
  std::map<std::size_t, RunPtr> added_;
};

}  // namespace lakelet

// Takes retired entries out of a view's state.
//
// Rule:  an index is not ordered by time, so it is swept whole, in steps like any merge. A sweep starts once a quarter
//        of the entries are retired or new. Retired entries that wait for it are whole, and change no result.
// State: for each index, a sample of its entries' times, and the watermark of its last sweep.
// Cost:  a few entries rewritten for each that was ever added.
#pragma once

#include "index/merging.h"
#include "plan/retirement/retirement.h"

namespace lakelet {

/// Encodes a watermark, so that `is_below` can compare encoded values with it.
Bytes encode_watermark(const duckdb::Value& watermark);
bool is_below(ByteView value, ByteView watermark);

/// What is remembered of one index from refresh to refresh.
struct SweepProgress {
  struct Sample {
    Bytes value;
    /// How many added entries it stands for.
    std::uint64_t entries = 0;
  };

  /// The watermark of the last sweep. It is empty before the first.
  Bytes watermark;
  std::vector<Sample> samples;
};

class Sweeper {
 public:
  /// `progress` has an entry for each index, by its number. The sweeper keeps them up to date.
  Sweeper(Workspace& workspace, Retirement retirement, std::map<std::size_t, SweepProgress>& progress)
      : workspace_(workspace), retirement_(std::move(retirement)), progress_(progress) {}

  bool covers(std::size_t number) const { return retirement_.indexes.contains(number); }
  /// Adds a run to an index that is swept. It takes a step of the sweep where index/merging.h would merge.
  void add_run(std::size_t number, Index& index, RunPtr run);
  /// Starts the sweeps that are due, if it may, and takes a step in each. Call it after the operators have run.
  void sweep(std::vector<Index>& state, bool may_start);

 private:
  void take_step(std::size_t number, Index& index, std::uint64_t added_bytes);

  Workspace& workspace_;
  Retirement retirement_;
  std::map<std::size_t, SweepProgress>& progress_;
  /// The run that this refresh added to each index.
  std::map<std::size_t, RunPtr> added_;
};

}  // namespace lakelet

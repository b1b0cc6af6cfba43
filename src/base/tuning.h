// The sizes that shape a lake's files. No reader depends on them, so tests shrink them to reach every path.
#pragma once

#include <cstdint>
#include <string_view>

namespace lakelet {

struct Tuning {
  /// How much data may travel inside a commit's record; the rest gets objects of its own.
  std::uint64_t record_bytes = 4 << 20;
  /// More rows than this are written as Parquet.
  std::uint64_t packed_rows = 16'384;
  std::uint64_t row_group_rows = 122'880;
  /// What reading one value of a Parquet file decodes, at most.
  std::uint64_t page_rows = 2048;
  std::uint64_t fragment_rows = 983'040;
  /// What one probe of a run reads.
  std::uint64_t block_bytes = 2048;
  /// A larger run is split by key range.
  std::uint64_t segment_bytes = 64 << 20;
  /// How many runs or fragments of one size pile up before they are merged.
  std::uint64_t merge_fan_in = 4;
  /// How much of a large merge one commit takes on, at least.
  std::uint64_t merge_step_bytes = 2 << 20;
  /// What an operator may buffer without asking the memory budget.
  std::uint64_t buffer_bytes = 1 << 20;
  /// A sort spills past this, whatever the budget allows.
  std::uint64_t sort_bytes = 64 << 20;
  /// An edit of more rows, and of over an eighth of its table, keeps no old values: the older version has them.
  std::uint64_t image_rows = 65'536;
  /// Fewer rows than this never make a view choose its join order again, or choose to be recomputed.
  std::uint64_t replan_rows = 10'000;
  /// How many rows a scan reads in the time that finding one key through the key index takes.
  std::uint64_t lookup_rows = 256;
  /// A side of a join over a smaller table is always kept. At 0, every side that can be fetched is, whatever its size.
  std::uint64_t fetch_rows = 250'000;
  /// Work on fewer entries is not worth another thread.
  std::uint64_t parallel_entries = 512;
  std::uint64_t checkpoint_commits = 64;
  /// How long after its last renewal a lease still protects a write from garbage collection.
  std::uint64_t lease_milliseconds = 600'000;
  /// How long a commit may go on losing to other writers before it asks them to wait.
  std::uint64_t patience_milliseconds = 100;
  /// How long the others wait for such a commit after its last sign of life.
  std::uint64_t priority_milliseconds = 5000;
  /// How many commits pass between two rounds of the upkeep that refreshes and runs do by themselves.
  std::uint64_t upkeep_commits = 256;
  /// A refresh that is expected to take less than this stays incremental.
  std::uint64_t quick_milliseconds = 100;
  /// Unless this is 0, a view's work is counted and not timed: each poll for a cancellation stands for this long.
  std::uint64_t poll_microseconds = 0;

  /// Reads "name=number,name=number", the form of the variable LAKELET_TUNING.
  static Tuning parse(std::string_view text);
};

}  // namespace lakelet

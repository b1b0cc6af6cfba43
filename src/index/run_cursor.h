// Reads one run in key order. It opens nothing until it is positioned, and then only the blocks on its path.
// It uses `pread`, since a mapped file would cost a page fault in each new process, and a signal if it were cut short.
#pragma once

#include "base/cache.h"
#include "base/concurrency/cancellation.h"
#include "index/block.h"
#include "index/key_filter.h"

namespace lakelet {

class RunCursor {
 public:
  /// `cache` keeps inner blocks and filters. Leaves are left to the operating system's cache.
  RunCursor(RunPtr run, Extents& extents, Cache& cache, Cancellation& cancellation)
      : run_(std::move(run)), extents_(&extents), cache_(&cache), cancellation_(&cancellation) {}

  /// Moves to the first entry whose key is not below `key`.
  void seek(ByteView key);
  /// Like `seek`, but it never moves backward, and is much cheaper over a short distance.
  void advance_to(ByteView key) {
    if (!is_positioned_) {
      seek(key);
    } else if (valid_ && compare_bytes(entry_.key, key) < 0) {
      advance_past_current(key);
    }
  }
  void next() {
    if (++position_ < leaf_.count()) {
      take_entry();
    } else {
      next_leaf();
    }
  }

  /// Asks the Bloom filters about a probe and its hash. False only if no key starts with it. The cursor stays.
  bool may_hold(ByteView key, ProbeKind kind, Checksum hash) {
    if (kind == ProbeKind::key && filters_.size() == 1 && filters_[0])
      return KeyFilter::may_hold(filters_[0]->view(), hash);
    return any_segment_may_hold(key, kind, hash);
  }
  /// Makes the next `advance_to` a `seek`.
  void forget_position() { is_positioned_ = false; }

  bool valid() const { return valid_; }
  /// The current entry, which is good until the cursor moves.
  const Entry& entry() const { return entry_; }

 private:
  struct Level {
    std::shared_ptr<const ByteBuffer> bytes;
    std::uint64_t offset = 0;
    Block block;
    std::size_t position = 0;
  };

  const Segment& segment() const { return run_->segments[segment_]; }
  std::size_t segment_of(ByteView key) const;
  bool any_segment_may_hold(ByteView key, ProbeKind kind, Checksum hash);
  void advance_past_current(ByteView key);
  /// Makes `entry_` the leaf's entry at `position_`.
  void take_entry() {
    entry_ = leaf_.entry(position_);
    if (unresolved_base_) resolve_entry();
  }
  void resolve_entry();
  /// Moves to the leaf's first entry from `first` on that is not below `key`. Returns false if it has none.
  bool find_in_leaf(ByteView key, std::size_t first);
  void open_segment(std::size_t segment);
  void descend(std::size_t level, BlockPointer pointer, ByteView key);
  void next_leaf();
  void next_segment();
  void load_inner(Level& level, const BlockPointer& pointer);
  void load_leaf(const BlockPointer& pointer);
  const ExtentReader& reader();

  RunPtr run_;
  Extents* extents_;
  Cache* cache_;
  Cancellation* cancellation_;

  /// The Bloom filter of each segment. Null until it is needed.
  std::vector<std::shared_ptr<const ByteBuffer>> filters_;
  /// An estimate of the bytes read by the probes that went without a filter.
  std::uint64_t unfiltered_bytes_ = 0;

  bool is_positioned_ = false;
  std::size_t segment_ = SIZE_MAX;
  std::optional<ExtentReader> reader_;
  /// The inner blocks above the current leaf, from the root down.
  std::vector<Level> path_;

  /// Bytes read ahead of the leaf, more of them the longer that reading stays sequential.
  ByteBuffer window_;
  std::uint64_t window_offset_ = 0;
  std::size_t sequential_bytes_ = 0;

  std::optional<std::uint64_t> leaf_offset_;
  ByteBuffer resolved_leaf_;
  Block leaf_;
  /// Set while the leaf is a copy whose provisional row ids are resolved only as their entries are taken.
  std::optional<RowId> unresolved_base_;
  std::size_t position_ = 0;
  Entry entry_;
  bool valid_ = false;
};

}  // namespace lakelet

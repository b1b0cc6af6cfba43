// Writes entries, given in key order, as a run.
#pragma once

#include <deque>

#include "base/tuning.h"
#include "index/block.h"

namespace lakelet {

enum class KeyEnding : std::uint8_t { plain, row_id };

class RunWriter {
 public:
  RunWriter(Extents& extents, const Tuning& tuning, KeyEnding ending)
      : extents_(extents), tuning_(tuning), ending_(ending) {}

  void add(const Entry& entry) {
    if (leaf_.size_bytes() >= tuning_.block_bytes) start_leaf(entry.key);
    leaf_.add(entry);
  }

  /// Null if there was no entry.
  RunPtr finish();

 private:
  void start_leaf(ByteView next_key);
  void finish_leaf(ByteView bound);
  BlockPointer write_block(BlockBuilder& block);
  void link(std::size_t level, ByteView bound, const BlockPointer& child);
  void finish_segment();
  void flush();

  Extents& extents_;
  const Tuning& tuning_;
  KeyEnding ending_;

  Run run_;
  Segment segment_;
  std::unique_ptr<ExtentWriter> writer_;
  ByteBuffer unwritten_;
  std::uint64_t offset_ = 0;
  BlockBuilder leaf_;
  /// From the parents of leaves upward.
  std::deque<BlockBuilder> inner_;
};

}  // namespace lakelet

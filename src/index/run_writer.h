// Writes entries, given in key order, as a run.
#pragma once

#include <vector>

#include "base/tuning.h"
#include "index/block.h"

namespace lakelet {

class RunWriter {
 public:
  /// `probed_values` and `filters_prefixes` say which starts of each key go into the Bloom filter; see Segment.
  RunWriter(Extents& extents, const Tuning& tuning, KeyEnding ending, unsigned probed_values = 0,
            bool filters_prefixes = false)
      : extents_(extents),
        tuning_(tuning),
        ending_(ending),
        probed_values_(probed_values),
        filters_prefixes_(filters_prefixes) {}

  void add(const Entry& entry) {
    if (leaf_.size_bytes() >= tuning_.block_bytes) start_leaf(entry.key);
    leaf_.add(entry);
    segment_.retractions += entry.weight <= 0 ? 1 : 0;
    if (probed_values_ != 0 && (probed_keys_.empty() || !has_prefix(entry.key, probed_key_.view())))
      note_key(entry.key);
  }

  /// Returns the run, or null if no entry was added.
  RunPtr finish();

 private:
  /// An entry of an inner block.
  struct Link {
    Bytes bound;
    BlockPointer child;
  };

  void note_key(ByteView key);
  void start_leaf(ByteView next_key);
  void finish_leaf(Bytes bound);
  BlockPointer write_leaf();
  BlockPointer write_block(BlockBuilder& block);
  BlockPointer point_to_bytes_from(std::size_t start);
  /// Writes the blocks that point to `children`, and gives their own links.
  std::vector<Link> write_level(const std::vector<Link>& children);
  void finish_segment();
  void flush();

  Extents& extents_;
  const Tuning& tuning_;
  KeyEnding ending_;
  unsigned probed_values_;
  bool filters_prefixes_;

  Run run_;
  Segment segment_;
  std::unique_ptr<ExtentWriter> writer_;
  ByteBuffer unwritten_;
  std::uint64_t offset_ = 0;
  BlockBuilder leaf_;
  /// The entries that point to the segment's leaves. The inner blocks are written last and so lie together, where a
  /// remote store gives many in one request.
  std::vector<Link> leaves_;
  /// The checksums of the probe keys, for the segment's Bloom filter.
  std::vector<Checksum> probed_keys_;
  ByteBuffer probed_key_;
};

}  // namespace lakelet

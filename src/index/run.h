// Immutable sorted runs of entries, and an index made of several. They hold key indexes, edits and view state alike.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/row_id.h"
#include "store/extent.h"

namespace lakelet {

/// Entries are ordered by the bytes of their keys, and a key appears at most once in a run.
struct Entry {
  ByteView key;
  ByteView value;
  std::int64_t weight = 0;
};

/// What several runs' entries with one key amount to.
enum class MergeRule : std::uint8_t {
  /// Their weights add up, and a total of 0 is no entry.
  sum,
  /// The newest entry counts. With a weight of 0 it is a tombstone, which hides the older ones.
  latest,
};

enum class KeyEnding : std::uint8_t { plain, row_id };

/// What a lookup knows of the keys that it looks for.
enum class ProbeKind : std::uint8_t {
  /// A whole probe key, as Segment defines it.
  key,
  /// Its first encoded values, but not all of them.
  prefix,
};

struct BlockPointer {
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
  Checksum checksum = 0;
};

/// One key range of a run: a tree of blocks whose leaves hold the entries.
struct Segment {
  Extent extent;
  BlockPointer root;
  /// The number of levels of inner blocks, which is 0 if the root is the only leaf.
  unsigned height = 0;
  std::uint64_t entries = 0;
  /// How many of the entries take an older one back: their weight is 0 or less.
  std::uint64_t retractions = 0;
  /// Entries below this key belong to the previous segment, or have been merged away.
  Bytes floor;
  /// The real id that the first provisional row id stands for. Set only if each key ends in a big-endian row id.
  std::optional<RowId> row_id_base;
  /// How many encoded values at the start of a key make up the probe key, which the Bloom filter holds; 0 for no
  /// filter. If keys end in row ids, any number but 0 means everything before the id.
  unsigned probed_values = 0;
  /// Whether the filter also holds each key's first value, so that it can rule out a ProbeKind::prefix.
  bool filters_prefixes = false;
  /// The Bloom filter of key_filter.h. Its size is 0 if there is none.
  BlockPointer filter;

  bool has_filter_for(ProbeKind kind) const {
    return filter.size_bytes != 0 && (kind == ProbeKind::key || filters_prefixes);
  }
  /// Whether it meets the conditions that readers rely on without checking them.
  bool is_plausible() const;
  /// Makes its provisional row ids, if it has any, count from `base`.
  void resolve_row_ids(RowId base);
};

struct Run {
  std::vector<Segment> segments;
  /// While a merge is under way, this run is its output so far and the next `merging` runs are the rest of its input.
  unsigned merging = 0;

  std::uint64_t size_bytes() const;
  std::uint64_t entries() const;
  std::uint64_t retractions() const;
  /// Stands for the run's entries in a cache.
  Checksum identity() const;
  /// Adds the segments of `next`, whose keys are at least `floor` and above all of this run's.
  void append(const Run& next, const Bytes& floor);
};

using RunPtr = std::shared_ptr<const Run>;

/// The runs of one index, oldest first.
using Index = std::vector<RunPtr>;

/// The number of stored entries, whether or not they cancel.
inline std::uint64_t entries_in(const Index& index) {
  std::uint64_t entries = 0;
  for (const RunPtr& run : index) entries += run->entries();
  return entries;
}

/// The id at the end of a key.
inline RowId row_id_of(ByteView key) { return load_big_endian(key.data() + key.size() - sizeof(RowId)); }
inline ByteView without_row_id(ByteView key) { return key.substr(0, key.size() - sizeof(RowId)); }

}  // namespace lakelet

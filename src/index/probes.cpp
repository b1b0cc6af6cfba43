#include "index/probes.h"

#include "columnar/row_decoder.h"
#include "index/cached_blocks.h"
#include "index/index_cursor.h"

namespace lakelet {
namespace {

/// A segment with no more bytes than this for each probe is fetched whole, in one wait.
constexpr std::uint64_t dense_bytes = 8 << 10;
constexpr std::uint64_t small_segment_bytes = 128 << 10;
/// More keys than this holds are mostly so close together that reading in sequence serves them.
constexpr std::size_t most_batch_bytes = 2 << 20;

/// The probes of one segment, on their way down its tree. They ascend.
class Descent {
 public:
  Descent(Workspace& workspace, const Segment& segment, std::span<const Bytes> keys, ProbeKind kind)
      : workspace_(workspace),
        segment_(segment),
        keys_(keys.begin(), keys.end()),
        kind_(kind),
        height_(segment.height) {
    // A cursor makes the same trade, between reading a filter and probing without it.
    filters_ = segment.has_filter_for(kind) && segment.filter.size_bytes <= keys.size() * unfiltered_probe_bytes;
  }

  void announce_top(Prefetch& prefetch) {
    if (segment_.extent.size_bytes <= std::max(keys_.size() * dense_bytes, small_segment_bytes)) {
      prefetch.add(segment_.extent);
      return;
    }
    blocks_.push_back({segment_.root, 0, keys_.size()});
    prefetch.add(segment_.extent, segment_.root.offset, segment_.root.size_bytes);
    if (filters_) prefetch.add(segment_.extent, segment_.filter.offset, segment_.filter.size_bytes);
  }

  bool is_done() const { return height_ == 0 || blocks_.empty(); }

  /// Reads the blocks that were announced last, and announces those of their children that a key leads to.
  void announce_next_level(Prefetch& prefetch) {
    const ExtentReader reader = workspace_.staging.open(segment_.extent);
    if (std::exchange(filters_, false)) apply_filter(reader);
    --height_;
    for (const Visit& parent : std::exchange(blocks_, {})) {
      workspace_.cancellation.check();
      std::shared_ptr<const ByteBuffer> bytes = find_inner_block(workspace_.cache, segment_, parent.pointer);
      if (!bytes) bytes = read_inner_block(workspace_.cache, reader, segment_, parent.pointer);
      visit_children(Block(bytes->view()), parent);
    }
    // A bound between plain keys is no stored key, so it does not show whether a probe will run into the next leaf.
    const std::uint64_t span = height_ == 0 && !segment_.row_id_base ? 2 : 1;
    for (const Visit& child : blocks_)
      prefetch.add(segment_.extent, child.pointer.offset, span * child.pointer.size_bytes);
  }

 private:
  /// A block, and the positions in `keys_` of the keys that lead to it.
  struct Visit {
    BlockPointer pointer;
    std::size_t first;
    std::size_t end;
  };

  void apply_filter(const ExtentReader& reader) {
    std::shared_ptr<const ByteBuffer> filter = find_filter(workspace_.cache, segment_);
    if (!filter) filter = read_filter(workspace_.cache, reader, segment_);
    std::erase_if(keys_,
                  [&](ByteView key) { return !KeyFilter::may_hold(filter->view(), KeyFilter::hash_of(key, kind_)); });
    blocks_.front().end = keys_.size();
  }

  void visit_children(const Block& block, const Visit& parent) {
    // A key with more rows than these blocks hold is read in sequence, if its reader wants them all.
    const std::size_t most_children = height_ == 0 ? 16 : 2;
    std::size_t first_child = 0;
    for (std::size_t i = parent.first; i < parent.end; ++i) {
      first_child = block.lower_bound(std::max<ByteView>(keys_[i], segment_.floor), first_child);
      for (std::size_t child = first_child; child < std::min(block.count(), first_child + most_children); ++child) {
        const BlockPointer pointer = block.child(child);
        if (blocks_.empty() || blocks_.back().pointer.offset != pointer.offset) blocks_.push_back({pointer, i, i});
        blocks_.back().end = i + 1;
        if (!has_prefix(block.key(child), keys_[i])) break;
      }
    }
  }

  Workspace& workspace_;
  const Segment& segment_;
  std::vector<ByteView> keys_;
  ProbeKind kind_;
  /// Whether the keys have yet to pass the segment's Bloom filter.
  bool filters_ = false;
  /// The blocks that were announced last, and how far they are above the leaves.
  std::vector<Visit> blocks_;
  unsigned height_;
};

}  // namespace

bool Probes::wants_more() const { return prefetch_.is_useful() && held_bytes_ < most_batch_bytes; }

void Probes::add(ByteView key) {
  if (!wants_more() || (!keys_.empty() && keys_.back() == key)) return;
  keys_.emplace_back(key);
  held_bytes_ += sizeof(Bytes) + key.size();
}

void Probes::announce(const Index& index) {
  if (keys_.empty()) return;
  std::ranges::sort(keys_);
  keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());
  std::vector<Descent> descents;
  for (const RunPtr& run : index) {
    auto first = keys_.begin();
    for (std::size_t i = 0; run && i < run->segments.size(); ++i) {
      const bool is_last = i + 1 == run->segments.size();
      const auto end = is_last ? keys_.end() : std::lower_bound(first, keys_.end(), run->segments[i + 1].floor);
      const Segment& segment = run->segments[i];
      if (first != end && Prefetch::is_stored(segment.extent))
        descents.emplace_back(workspace_, segment, std::span(first, end), kind_).announce_top(prefetch_);
      first = end;
    }
  }
  for (prefetch_.run(); !std::ranges::all_of(descents, &Descent::is_done); prefetch_.run()) {
    for (Descent& descent : descents) {
      if (!descent.is_done()) descent.announce_next_level(prefetch_);
    }
  }
  keys_.clear();
  held_bytes_ = 0;
}

void announce_keys_of(Workspace& workspace, const Index& runs, std::size_t values, const Index& index, ProbeKind kind) {
  Probes probes(workspace, kind);
  if (index.empty() || !probes.wants_more()) return;
  for (const RunPtr& run : runs) {
    IndexCursor entries(workspace, {run}, MergeRule::sum);
    for (entries.scan_all(); entries.valid() && probes.wants_more(); entries.next())
      probes.add(leading_values(entries.entry().key, values));
  }
  probes.announce(index);
}

void ProbeQueue::hold(const Entry& entry, ByteView probe) {
  probes_.add(probe);
  held_.append_sized(entry.key);
  held_.append_sized(entry.value);
  held_.append_signed_varint(entry.weight);
  if (!probes_.wants_more() || held_.size() >= most_batch_bytes) flush();
}

void ProbeQueue::flush() {
  probes_.announce(index_);
  for (const char* at = held_.data(); at != held_.data() + held_.size();) {
    const ByteView key = read_sized(at);
    const ByteView value = read_sized(at);
    visit_({key, value, read_signed_varint(at)});
  }
  held_.clear();
}

void announce_tops(const Index& index, Prefetch& prefetch) {
  if (!prefetch.is_useful()) return;
  for (const RunPtr& run : index) {
    for (std::size_t i = 0; run && i < run->segments.size(); ++i) {
      const Segment& segment = run->segments[i];
      if (segment.extent.size_bytes <= small_segment_bytes) {
        prefetch.add(segment.extent);
      } else {
        prefetch.add(segment.extent, segment.root.offset, segment.root.size_bytes);
      }
    }
  }
}

}  // namespace lakelet

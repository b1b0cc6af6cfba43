#include "index/run_cursor.h"

#include "base/errors.h"
#include "index/cached_blocks.h"
#include "index/packed_leaf.h"
#include "store/rereading.h"

namespace lakelet {

std::size_t RunCursor::segment_of(ByteView key) const {
  const std::vector<Segment>& segments = run_->segments;
  const auto after = std::partition_point(segments.begin() + 1, segments.end(),
                                          [&](const Segment& next) { return compare_bytes(next.floor, key) <= 0; });
  return static_cast<std::size_t>(after - segments.begin()) - 1;
}

bool RunCursor::any_segment_may_hold(ByteView key, ProbeKind kind, Checksum hash) {
  const std::vector<Segment>& segments = run_->segments;
  if (segments.empty()) return false;
  filters_.resize(segments.size());
  const std::size_t first = segment_of(key);
  for (std::size_t number = first; number < segments.size(); ++number) {
    const Segment& candidate = segments[number];
    if (number != first && !has_prefix(candidate.floor, key)) break;
    const BlockPointer& stored = candidate.filter;
    if (!candidate.has_filter_for(kind)) return true;
    std::shared_ptr<const ByteBuffer>& filter = filters_[number];
    if (!filter) filter = find_filter(*cache_, candidate);
    if (!filter) {
      unfiltered_bytes_ += unfiltered_probe_bytes;
      if (unfiltered_bytes_ < stored.size_bytes) return true;
      unfiltered_bytes_ -= stored.size_bytes;
      filter = read_filter(*cache_, extents_->open(candidate.extent), candidate);
    }
    if (KeyFilter::may_hold(filter->view(), hash)) return true;
  }
  return false;
}

void RunCursor::seek(ByteView key) {
  is_positioned_ = true;
  if (run_->segments.empty()) return;
  open_segment(segment_of(key));
  descend(0, segment().root, std::max<ByteView>(key, segment().floor));
}

void RunCursor::resolve_entry() { Block::resolve_row_id_of(entry_.key, resolved_leaf_.data(), *unresolved_base_); }

// An unresolved id is above the real one, so the search can stop too early but never too late.
bool RunCursor::find_in_leaf(ByteView key, std::size_t first) {
  for (position_ = key.empty() ? first : leaf_.lower_bound(key, first); position_ < leaf_.count(); ++position_) {
    take_entry();
    if (!unresolved_base_ || compare_bytes(entry_.key, key) >= 0) return true;
  }
  return false;
}

void RunCursor::advance_past_current(ByteView key) {
  // A probe of a large run nearly always leaves the leaf, which one comparison shows.
  if (compare_bytes(leaf_.key(leaf_.count() - 1), key) >= 0 && find_in_leaf(key, position_ + 1)) return;
  for (std::size_t level = path_.size(); level-- > 0;) {
    Level& parent = path_[level];
    if (compare_bytes(parent.block.key(parent.block.count() - 1), key) < 0) continue;
    parent.position = std::min(parent.block.lower_bound(key, parent.position), parent.block.count() - 1);
    descend(level + 1, parent.block.child(parent.position), key);
    return;
  }
  seek(key);
}

void RunCursor::open_segment(std::size_t segment) {
  if (segment == segment_) return;
  segment_ = segment;
  reader_.reset();
  path_.assign(this->segment().height, {});
  window_.clear();
  leaf_offset_.reset();
}

void RunCursor::descend(std::size_t level, BlockPointer pointer, ByteView key) {
  for (; level < path_.size(); ++level) {
    Level& inner = path_[level];
    load_inner(inner, pointer);
    inner.position = inner.block.lower_bound(key, 0);
    if (inner.position == inner.block.count()) {
      next_segment();  // Only at the root: a parent's key is that of its child's last entry.
      return;
    }
    pointer = inner.block.child(inner.position);
  }
  load_leaf(pointer);
  valid_ = true;
  if (!find_in_leaf(key, 0)) next_leaf();
}

void RunCursor::next_leaf() {
  for (std::size_t level = path_.size(); level-- > 0;) {
    Level& parent = path_[level];
    if (parent.position + 1 == parent.block.count()) continue;
    descend(level + 1, parent.block.child(++parent.position), {});
    return;
  }
  next_segment();
}

void RunCursor::next_segment() {
  valid_ = segment_ + 1 < run_->segments.size();
  if (!valid_) return;
  open_segment(segment_ + 1);
  descend(0, segment().root, segment().floor);
}

const ExtentReader& RunCursor::reader() {
  if (!reader_) reader_ = extents_->open(segment().extent);
  return *reader_;
}

void RunCursor::load_inner(Level& level, const BlockPointer& pointer) {
  if (level.bytes && level.offset == pointer.offset) return;
  level.bytes = find_inner_block(*cache_, segment(), pointer);
  if (!level.bytes) level.bytes = read_inner_block(*cache_, reader(), segment(), pointer);
  level.offset = pointer.offset;
  level.block = Block(level.bytes->view());
}

void RunCursor::load_leaf(const BlockPointer& pointer) {
  constexpr std::size_t most_ahead_bytes = 64 << 10;
  if (leaf_offset_ == pointer.offset) return;
  reader().check_range(pointer.offset, pointer.size_bytes);
  if (pointer.size_bytes == 0) throw_damaged(reader().address(), "it has an empty block");
  const std::uint64_t window_end = window_offset_ + window_.size();
  if (pointer.offset < window_offset_ || pointer.offset + pointer.size_bytes > window_end) {
    cancellation_->check();
    const bool sequential = pointer.offset >= window_offset_ && pointer.offset <= window_end + pointer.size_bytes;
    sequential_bytes_ = sequential ? sequential_bytes_ + window_.size() : 0;
    // Reading ahead by half of what was read in a row bounds the waste when the streak ends.
    const std::size_t blocks_ahead = std::min(sequential_bytes_ / 2, most_ahead_bytes) / pointer.size_bytes;
    const std::size_t size_bytes = std::max(
        pointer.size_bytes, std::min((blocks_ahead + 1) * pointer.size_bytes, reader().size_bytes() - pointer.offset));
    window_.clear();
    window_offset_ = pointer.offset;
    reader().read_unchecked(pointer.offset, size_bytes, window_.extend(size_bytes));
  }
  ByteView bytes = window_.view().substr(pointer.offset - window_offset_, pointer.size_bytes);
  bool is_first_try = true;
  with_one_reread([&] {
    if (!std::exchange(is_first_try, false)) reader().read_unchecked(window_offset_, window_.size(), window_.data());
    reader().verify(bytes, pointer.checksum);
  });
  unresolved_base_.reset();
  if (const std::optional<RowId> base = segment().row_id_base; base && *base != first_provisional_row_id) {
    resolved_leaf_.assign(bytes);
    // A probe takes a few of a leaf's hundred entries.
    if (*base < first_provisional_row_id) {
      unresolved_base_ = base;
    } else {
      Block::resolve_row_ids(resolved_leaf_.data(), bytes.size(), *base);
    }
    bytes = resolved_leaf_.view();
  } else if (!base && is_packed_leaf(bytes)) {
    unpack_leaf(bytes, resolved_leaf_);
    bytes = resolved_leaf_.view();
  }
  leaf_ = Block(bytes);
  leaf_offset_ = pointer.offset;
}

}  // namespace lakelet

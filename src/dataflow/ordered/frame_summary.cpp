#include "dataflow/ordered/frame_summary.h"

namespace lakelet {

void FrameSummary::start_group() {
  known_start_.value.clear();
  known_end_.value.clear();
  head_first_ = tail_first_ = tail_end_ = wanted_head_rows_ = 0;
  tail_.clear();
}

Weight FrameSummary::locate(const FrameEdge& edge, ByteView row, Weight position, KnownEdge& known) {
  if (!edge.is_by_value()) return position + std::clamp(edge.offset, -position, group_.size() - position);
  if (const ByteView value = value_in(row, edge.column); value != known.value) {
    known.value = value;
    known.position =
        edge.kind == FrameEdge::Kind::before_value ? group_.position_of(value) : group_.position_after(value);
  }
  return known.position;
}

const Summary& FrameSummary::of_row(ByteView row, Weight position) {
  const Weight first = frame_.start.is_bounded() ? locate(frame_.start, row, position, known_start_) : 0;
  const Weight end =
      std::max(first, frame_.end.is_bounded() ? locate(frame_.end, row, position, known_end_) : group_.size());
  // An edge can also move back, as when a month is added to the last days of January.
  if (first < head_first_ || first > tail_first_ || end < tail_end_) cut(first, end);
  group_.summarize(tail_end_, end, tail_);
  tail_end_ = end;
  if (first == tail_first_) return tail_;
  whole_ = head_[first - head_first_];
  whole_.add(tail_);
  return whole_;
}

void FrameSummary::cut(Weight first, Weight end) {
  constexpr Weight least_frame_rows = 4;
  constexpr Weight most_head_rows = 1024;
  const bool walks_on = first > tail_first_ && first - tail_first_ <= wanted_head_rows_ + least_frame_rows;
  wanted_head_rows_ = walks_on ? std::min(2 * wanted_head_rows_ + least_frame_rows, most_head_rows) : 0;
  const Weight wanted = end - first < least_frame_rows ? 0 : std::min(wanted_head_rows_, end - first);
  tail_.clear();
  // Each summary may come to hold the largest value of all.
  std::size_t rows = 0;
  for (std::size_t widest = 0; std::cmp_less(rows, wanted) && rows * widest <= most_bytes_; ++rows) {
    const ByteView row = group_.row_at(first + static_cast<Weight>(rows));
    widest = std::max(widest, row.size());
    if (rows == head_.size()) head_.push_back(tail_);
    head_[rows] = tail_;
    head_[rows].add_row(row, 1);
  }
  for (std::size_t i = rows; i-- > 1;) head_[i - 1].add(head_[i]);
  head_first_ = first;
  tail_first_ = tail_end_ = first + static_cast<Weight>(rows);
}

}  // namespace lakelet

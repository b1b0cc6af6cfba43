// The summary of a row's frame, as the frame slides through one version of a group.
#pragma once

#include "dataflow/ordered/ordered_group.h"

namespace lakelet {

/// A least or a last value cannot be taken out of a summary again. So the frame is cut in two: a head, with a summary
/// for each row from that row to the cut, and a tail, which only grows. When the frame's start passes the cut, the next
/// head is read and the tree gives the tail. Heads grow as a walk goes on, so one row costs a logarithm, and each of
/// many costs a constant.
class FrameSummary {
 public:
  FrameSummary(OrderedGroup& group, const Frame& frame, const Summary& empty, const Tuning& tuning)
      : group_(group), frame_(frame), most_bytes_(tuning.buffer_bytes), tail_(empty), whole_(empty) {}

  /// Call it after the group has been opened.
  void start_group();
  /// Summarizes the frame of `row`, which is at that position. The result is good until the next call.
  const Summary& of_row(ByteView row, Weight position);

 private:
  /// An edge's last value and its position, since peers share them.
  struct KnownEdge {
    Bytes value;
    Weight position = 0;
  };

  Weight locate(const FrameEdge& edge, ByteView row, Weight position, KnownEdge& known);
  void cut(Weight first, Weight end);

  OrderedGroup& group_;
  const Frame& frame_;
  std::size_t most_bytes_;
  KnownEdge known_start_;
  KnownEdge known_end_;

  Weight head_first_ = 0;
  Weight tail_first_ = 0;
  Weight tail_end_ = 0;
  Weight wanted_head_rows_ = 0;
  std::vector<Summary> head_;
  Summary tail_;
  Summary whole_;
};

}  // namespace lakelet

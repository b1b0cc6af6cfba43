// Finds the unchanged rows whose frames the changes around them may alter.
#pragma once

#include "dataflow/ordered/ordered_input.h"
#include "dataflow/ordered/window_layout.h"

namespace lakelet {

/// The unchanged rows between two changes of a group, or between a change and an end of the group.
struct Gap {
  /// The sort values of the changes on either side. One is empty if there is no change on that side.
  struct Values {
    ByteView previous;
    ByteView next;
  };

  /// The rows' positions after the change, which are `shift` more than before it.
  Weight first = 0;
  Weight end = 0;
  Weight shift = 0;
  Values changed{};
  /// The same without the changes that cancel in all the columns which the calls read.
  Values measured{};
  /// How many rows went and came between the gap before and this one, and whether they are all peers.
  Weight deleted = 0;
  Weight inserted = 0;
  bool were_peers = true;
};

/// Of a gap's rows, those before `behind` and those from `ahead` on.
struct Reach {
  void widen(const Reach& other) { *this = {std::max(behind, other.behind), std::min(ahead, other.ahead)}; }
  /// The first of these rows from `position` on. It is at least the gap's end if there is none.
  Weight next(Weight position) const { return position < behind ? position : std::max(position, ahead); }

  Weight behind;
  Weight ahead;
};

class FrameReach {
 public:
  FrameReach(OrderedInput& input, const WindowLayout& window, const FrameLayout& frame)
      : input_(input), window_(window.window), frame_(frame), old_(frame.measures, window.tree.measures), new_(old_) {}

  void start_group() { lasting_value_.clear(); }
  /// Gives at least the rows whose results differ. This or `pass` must see each gap of the group that has rows, in
  /// order.
  Reach within(const Gap& gap);
  void pass(const Gap& gap);

 private:
  bool slides() const { return frame_.frame.start.is_bounded() && frame_.frame.end.is_bounded(); }
  Weight reach_from_behind(const Gap& gap);
  Weight reach_of_sliding_frame(const Gap& gap);
  Weight reach_from_ahead(const Gap& gap, ByteView value);
  /// The end of the gap's rows whose frames reach back beyond a place, where the row before is sorted by `value`.
  Weight reaching_back(const Gap& gap, Weight place, ByteView value);
  /// Whether the versions agree on the rows from a place to the frame's unbounded side, or else back to the last
  /// change.
  bool agrees_at(const Gap& gap, Weight place);
  bool agrees(Weight old_first, Weight old_end, Weight new_first, Weight new_end);
  /// The first place on the way from `start` to `stop` at which the versions agree.
  std::optional<Weight> find_agreement(const Gap& gap, Weight start, Weight stop);

  OrderedInput& input_;
  const WindowNode& window_;
  const FrameLayout& frame_;
  Summary old_;
  Summary new_;
  /// For a sliding frame, the last change that may alter every frame which holds it: its sort value, which is empty if
  /// there is none, and the place after it.
  Bytes lasting_value_;
  Weight lasting_place_ = 0;
};

}  // namespace lakelet

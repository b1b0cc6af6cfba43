// A row's result stays if both edges of its frame lie within its gap, since the frame then holds the same rows. An
// unbounded edge never does. But once the old and the new summary of all rows up to some place agree, as a running
// maximum soon does, the changes before that place no longer matter, and it is enough that the other edge lies past it.
// Likewise a change does not matter to a sliding frame that also holds the rows after it, up to where the two agree.
#include "dataflow/ordered/frame_reach.h"

namespace lakelet {

namespace {

bool was_measured(const Gap& gap) {
  return gap.changed.previous == gap.measured.previous || gap.changed.previous == gap.measured.next;
}

}  // namespace

Reach FrameReach::within(const Gap& gap) {
  if (!frame_.frame.start.is_bounded() && !frame_.frame.end.is_bounded()) {
    return {agrees(0, input_.before().size(), 0, input_.after().size()) ? gap.first : gap.end, gap.end};
  }
  // Only a sliding frame can ignore a delete and an insert that cancel. For an unbounded one, the versions may have
  // been found to agree at a place between the two.
  const ByteView next = slides() && frame_.is_by_value() ? gap.measured.next : gap.changed.next;
  return {gap.changed.previous.empty() ? gap.first : std::min(reach_from_behind(gap), gap.end),
          next.empty() ? gap.end : std::min(reach_from_ahead(gap, next), gap.end)};
}

void FrameReach::pass(const Gap& gap) {
  lasting_value_ = frame_.is_by_value() && !was_measured(gap) ? gap.measured.previous : gap.changed.previous;
  lasting_place_ = gap.first;
}

Weight FrameReach::reach_from_behind(const Gap& gap) {
  if (slides()) return reach_of_sliding_frame(gap);
  const std::optional<Weight> place =
      frame_.frame.start.is_bounded() ? gap.first : find_agreement(gap, gap.first, gap.end);
  if (!place) return gap.end;
  return reaching_back(gap, *place,
                       *place == gap.first ? gap.changed.previous : value_in(input_.after().row_at(*place - 1), 0));
}

Weight FrameReach::reach_of_sliding_frame(const Gap& gap) {
  const FrameEdge& end = frame_.frame.end;
  // Each later frame must hold all of the change or none, and with it all rows up to the frame's own.
  const bool is_held_whole = frame_.is_by_value() ? gap.were_peers && end.column == 0
                                                  : gap.deleted == 1 && gap.inserted == 1 && end.offset >= 0;
  std::optional<Weight> place;
  if (frame_.is_by_value() && gap.were_peers && !was_measured(gap)) {
    place = gap.first;
  } else if (is_held_whole) {
    place = find_agreement(gap, gap.first,
                           std::clamp(reaching_back(gap, gap.first, gap.changed.previous), gap.first, gap.end));
  }
  if (!place) pass(gap);
  return std::max(place.value_or(gap.first),
                  lasting_value_.empty() ? gap.first : reaching_back(gap, lasting_place_, lasting_value_));
}

Weight FrameReach::reaching_back(const Gap& gap, Weight place, ByteView value) {
  const FrameEdge& edge = frame_.back();
  if (!edge.is_by_value()) return place - edge.offset;
  OrderedGroup& rows = input_.after();
  if (frame_.back_slot == no_column) return rows.position_after(value);
  return rows.find_last(gap.first, gap.end,
                        {edge.column, frame_.back_slot, [&](ByteView own) { return own <= value; }});
}

Weight FrameReach::reach_from_ahead(const Gap& gap, ByteView value) {
  const std::optional<Weight> place = frame_.frame.end.is_bounded() ? gap.end : find_agreement(gap, gap.end, gap.first);
  if (!place) return gap.first;
  const FrameEdge& edge = frame_.front();
  if (!edge.is_by_value()) return *place - edge.offset + 1;
  OrderedGroup& rows = input_.after();
  if (*place != gap.end) value = value_in(rows.row_at(*place), 0);
  if (frame_.front_slot == no_column) return rows.position_of(value);
  return rows.find_first(gap.first, gap.end,
                         {edge.column, frame_.front_slot, [&](ByteView own) { return own >= value; }});
}

// Versions that agree at one place agree at all further ones, so steps that double find the first, near or far.
std::optional<Weight> FrameReach::find_agreement(const Gap& gap, Weight start, Weight stop) {
  if (agrees_at(gap, start)) return start;
  if (!agrees_at(gap, stop)) return std::nullopt;
  const Weight direction = stop > start ? 1 : -1;
  for (Weight step = 1; std::abs(stop - start) > 1;) {
    const Weight distance = std::min(step, std::abs(stop - start) / 2);
    const Weight place = start + direction * distance;
    (agrees_at(gap, place) ? stop : start) = place;
    step = 2 * distance;
  }
  return stop;
}

bool FrameReach::agrees_at(const Gap& gap, Weight place) {
  if (slides()) return agrees(gap.first - gap.shift - gap.deleted, place - gap.shift, gap.first - gap.inserted, place);
  if (!frame_.frame.start.is_bounded()) return agrees(0, place - gap.shift, 0, place);
  return agrees(place - gap.shift, input_.before().size(), place, input_.after().size());
}

bool FrameReach::agrees(Weight old_first, Weight old_end, Weight new_first, Weight new_end) {
  const auto counts_rows = [](const FrameLayout::Call& call) { return call.measure == no_column; };
  if (std::ranges::any_of(frame_.calls, counts_rows) && old_end - old_first != new_end - new_first) return false;
  if (frame_.measures.empty()) return true;
  old_.clear();
  new_.clear();
  input_.before().summarize(old_first, old_end, old_);
  input_.after().summarize(new_first, new_end, new_);
  return std::ranges::all_of(frame_.calls, [&](const FrameLayout::Call& call) {
    return counts_rows(call) || old_[call.measure].agrees_with(new_[call.measure], window_.calls[call.number].function);
  });
}

}  // namespace lakelet

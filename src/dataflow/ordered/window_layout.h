// Sorts the calls of a window by their frames, and works out what its tree must keep for them.
#pragma once

#include "base/add_once.h"
#include "dataflow/ordered/tree_update.h"

namespace lakelet {

struct FrameLayout {
  struct Call {
    /// The call's position among the window's, and its measure's among the frame's.
    std::size_t number;
    std::size_t measure;
  };

  bool is_by_value() const { return frame.start.is_by_value() || frame.end.is_by_value(); }
  /// The bounded edges that lie farthest back and farthest ahead. They are the same if only one is bounded.
  const FrameEdge& back() const { return frame.start.is_bounded() ? frame.start : frame.end; }
  const FrameEdge& front() const { return frame.end.is_bounded() ? frame.end : frame.start; }

  Frame frame;
  Measures measures{};
  std::vector<Call> calls{};
  /// Where the tree has the least value of the back edge and the greatest of the front one, if they have an offset.
  std::size_t back_slot = no_column;
  std::size_t front_slot = no_column;
};

struct WindowLayout {
  explicit WindowLayout(const WindowNode& node) : window(node) {
    for (std::size_t number = 0; number < window.calls.size(); ++number) {
      const WindowCall& call = window.calls[number];
      auto own = std::ranges::find(frames, call.frame, &FrameLayout::frame);
      if (own == frames.end()) own = frames.insert(own, {call.frame});
      const bool counts_rows = call.measure.kind == Measure::Kind::rows;
      own->calls.push_back({number, counts_rows ? no_column : add_once(call.measure, own->measures)});
      if (!counts_rows && !is_short(call.frame)) add_once(call.measure, tree.measures);
    }
    for (FrameLayout& own : frames) {
      own.back_slot = add_extreme(own.back(), Measure::Kind::least);
      own.front_slot = add_extreme(own.front(), Measure::Kind::greatest);
    }
  }

  const WindowNode& window;
  std::vector<FrameLayout> frames;
  TreeShape tree;

 private:
  /// A frame of a few rows, as of lag, is as quickly read as a node.
  static bool is_short(const Frame& frame) {
    constexpr std::int64_t most_rows = 32;
    return frame.start.kind == FrameEdge::Kind::rows && frame.end.kind == FrameEdge::Kind::rows &&
           frame.end.offset - frame.start.offset <= most_rows;
  }

  std::size_t add_extreme(const FrameEdge& edge, Measure::Kind kind) {
    return edge.is_by_value() && edge.column != 0 ? add_once({kind, edge.column}, tree.measures) : no_column;
  }
};

}  // namespace lakelet

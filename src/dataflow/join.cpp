// Join on a key: inner, left, right and full.
//
// Rule:  for rows a and b with one key, Δ(a ⋈ b) = new(a) · new(b) − old(a) · old(b), where old and new are weights.
//        A pair that never coexisted gets 0 and is never formed. The shorter textbook form would form it, and a later
//        expression could throw on it. A kept row's padded form is there just while the other side lacks its key.
// State: each side's rows, ordered by join key. A row with a NULL key is not kept: it can never match. A side
//        may keep no rows at all, and have those that are needed fetched: see fetched_sides.h.
// Cost:  one probe for each changed key, plus the output.
#include "dataflow/state/fetched_sides.h"
#include "dataflow/state/join_side.h"
#include "dataflow/state/key_slices.h"

namespace lakelet {
namespace {

/// What a probe showed of one side under a key, before and after its change alike.
enum class Found : std::uint8_t { not_looked, nothing, rows };

/// Gives the change in one side's rows that have no partner.
class Padding {
 public:
  Padding(KeyedInput& own, KeyedInput& other, bool single)
      : single_(single),
        own_before_(own.before()),
        own_after_(own.after()),
        own_change_(own.change()),
        other_before_(other.before()),
        other_change_(other.change()) {}

  template <class Emit>
  void update(ByteView key, Found own, Found other, bool other_changed, Emit emit) {
    if (own == Found::nothing || (other == Found::rows && !other_changed && !single_)) return;
    Weight before = 0;
    Weight after = 0;
    if (other != Found::nothing) {
      const Weight change = other_changed ? count_rows(other_change_, key, INT64_MAX) : 0;
      before = count_rows(other_before_, key, std::max<Weight>(-change, 0) + 2);
      after = add_weights(before, change);
    }
    if (single_ && after > 1 && count_rows(own_after_, key, 1) > 0) {
      throw InvalidInputError("More than one row returned by a subquery used as an expression",
                              "make the subquery give one row, with an aggregate or with ORDER BY and LIMIT 1");
    }
    if (before != 0 && after != 0) return;
    IndexCursor& rows = after != 0 ? own_before_ : (before == 0 ? own_change_ : own_after_);
    for (rows.scan_key(key); rows.valid(); rows.next()) {
      emit(rows.entry().key, after != 0 ? -rows.entry().weight : rows.entry().weight);
    }
  }

 private:
  /// Counts the rows under the key, and stops at `enough`.
  static Weight count_rows(IndexCursor& rows, ByteView key, Weight enough) {
    Weight count = 0;
    for (rows.scan_key(key); rows.valid() && (count = add_weights(count, rows.entry().weight)) < enough;) rows.next();
    return count;
  }

  bool single_;
  IndexCursor& own_before_;
  IndexCursor& own_after_;
  IndexCursor& own_change_;
  IndexCursor& other_before_;
  IndexCursor& other_change_;
};

struct Join {
  const JoinNode& node;
  KeyedInput& left;
  KeyedInput& right;
  ByteView no_left;
  ByteView no_right;
};

/// One thread's cursors.
class Joiner {
 public:
  Joiner(Workspace& workspace, const Join& join)
      : join_(join), left_(workspace, join.left), right_(workspace, join.right) {
    if (join.node.keeps_left) left_padding_.emplace(join.left, join.right, join.node.single);
    if (join.node.keeps_right) right_padding_.emplace(join.right, join.left, false);
  }

  /// Joins the changed keys from `first` up to `end`. A null `end` means all the rest.
  template <class Rows>
  void run(ByteView first, const Bytes* end, Rows& output) {
    left_.seek(first);
    right_.seek(first);
    while (true) {
      const std::optional<ByteView> left = left_.next_change();
      const std::optional<ByteView> right = right_.next_change();
      if (!left && !right) return;
      key_.assign(join_.left.key_of(!right || (left && compare_bytes(*left, *right) < 0) ? *left : *right));
      if (end != nullptr && compare_bytes(key_.view(), *end) >= 0) return;
      join_key(key_.view(), output);
    }
  }

 private:
  template <class Rows>
  void pair_batches(Rows& output) {
    for (const JoinSide::Row& a : right_.changed_rows().empty() ? left_.changed_rows() : left_.rows()) {
      for (const JoinSide::Row& b : a.before == a.after ? right_.changed_rows() : right_.rows()) {
        const Weight weight = add_weights(multiply_weights(a.after, b.after), -multiply_weights(a.before, b.before));
        if (weight != 0) output.add(left_.bytes(a), right_.bytes(b), weight);
      }
    }
  }

  template <class Rows>
  void join_key(ByteView key, Rows& output) {
    const bool left_changed = left_.changes(key);
    const bool right_changed = right_.changes(key);
    // Most keys find no partner, so the side that may turn out empty is looked at first.
    JoinSide& probed = left_changed ? right_ : left_;
    JoinSide& probing = left_changed ? left_ : right_;
    probed.start(key, true);
    const Found found = probed.rows().empty() ? Found::nothing : Found::rows;
    if (found == Found::nothing) {
      probing.skip(key);
    } else {
      probing.start(key, left_changed && right_changed);
      do {
        right_.rewind();
        do {
          pair_batches(output);
        } while (right_.next_batch());
      } while (left_.next_batch());
    }
    const Found left = left_changed ? Found::not_looked : found;
    const Found right = left_changed ? found : Found::not_looked;
    if (left_padding_) {
      left_padding_->update(key, left, right, right_changed,
                            [&](ByteView row, Weight weight) { output.add(row, join_.no_right, weight); });
    }
    if (right_padding_) {
      right_padding_->update(key, right, left, left_changed,
                             [&](ByteView row, Weight weight) { output.add(join_.no_left, row, weight); });
    }
  }

  const Join& join_;
  JoinSide left_;
  JoinSide right_;
  std::optional<Padding> left_padding_;
  std::optional<Padding> right_padding_;
  ByteBuffer key_;
};

/// The output of one run of a join, and what it takes to give rows to it.
class JoinOutput {
 public:
  JoinOutput(Dataflow& flow, const Node& node, JoinNode join, const ChangeSink& sink)
      : flow_(flow),
        join_(std::move(join)),
        output_(node.types, sink, flow.workspace.cancellation),
        no_left_(node.inputs[0].types.size(), static_cast<char>(value_tag::null)),
        no_right_(node.inputs[1].types.size(), static_cast<char>(value_tag::null)) {}

  /// Where that side's rows go that can match nothing. It is empty unless the join keeps them.
  RowSink unmatched(std::size_t side) {
    if (!join_.keeps(side)) return nullptr;
    return [this, side](ByteView row, Weight weight) {
      side == 0 ? output_.add(row, no_right_, weight) : output_.add(no_left_, row, weight);
    };
  }

  void finish(KeyedInput& left, KeyedInput& right) {
    if (left.changed() || right.changed()) {
      left.announce_probes({&right});
      right.announce_probes({&left});
      const Join both{join_, left, right, no_left_, no_right_};
      probe_in_slices(flow_, {&left, &right}, [&] { return Joiner(flow_.workspace, both); }, output_);
    }
    output_.flush();
  }

 private:
  Dataflow& flow_;
  JoinNode join_;
  Output output_;
  Bytes no_left_;
  Bytes no_right_;
};

bool has_scan(const Node& node, const ScanNode* scan) {
  return std::get_if<ScanNode>(&node.operation) == scan ||
         std::ranges::any_of(node.inputs, [&](const Node& input) { return has_scan(input, scan); });
}

/// Joins the fetched rows of one side, as if they were new, to all that the other side has after its change.
void join_fetched_rows(Dataflow& flow, const Node& node, JoinNode join, const ChangeSink& sink) {
  const std::size_t side = has_scan(node.inputs[0], flow.fetched_scan) ? 0 : 1;
  (side == 0 ? join.keeps_right : join.keeps_left) = false;
  JoinOutput output(flow, node, join, sink);
  const RunPtr rows = sort_change(flow, node.inputs[side], {join.key}, output.unmatched(side));
  KeyedInput fetched(flow, Index(), rows, join.key.size());
  KeyedInput other(flow, flow.fetched->new_rows(flow, node, 1 - side, rows), nullptr, join.key.size());
  side == 0 ? output.finish(fetched, other) : output.finish(other, fetched);
}

/// Streams the change of a fetched side past the other side's rows, if those are unchanged and worth holding in memory.
bool try_stream_change(Dataflow& flow, const Node& node, const FetchedSides::Side& fetched, const ChangeSink& sink) {
  const std::size_t other = 1 - fetched.side;
  const std::size_t state = std::get<JoinNode>(node.operation).state + other;
  const Node& streamed = node.inputs[fetched.side];
  const auto hashed = HashedRows::find_cached(flow, node, other, flow.state[state], flow.rows_into(streamed));
  if (!hashed) return false;
  flow.fetched->note_rows(state, flow.state[state]);
  flow.run(streamed, [&](DataChunk& rows, const Weight* weights) { hashed->probe(rows, weights, sink); });
  return true;
}

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const JoinNode& join, const ChangeSink& sink) {
  if (flow.fetched_scan != nullptr) return join_fetched_rows(flow, node, join, sink);
  const FetchedSides::Side* fetched = flow.fetched != nullptr ? flow.fetched->streamed_side(node) : nullptr;
  JoinOutput output(flow, node, join, sink);
  std::array<RunPtr, 2> changes;
  if (fetched != nullptr && flow.first_build) {
    const FetchedSides::Built& other = flow.fetched->build_other_side(flow, *fetched);
    const Node& streamed = node.inputs[fetched->side];
    if (other.hashed)
      return flow.run(streamed,
                      [&](DataChunk& rows, const Weight* weights) { other.hashed->probe(rows, weights, sink); });
    changes[fetched->side] = sort_change(flow, streamed, {join.key}, output.unmatched(fetched->side));
    changes[1 - fetched->side] = other.rows;
  } else if (fetched != nullptr && flow.fetched->find(node, 1 - fetched->side) == nullptr &&
             flow.rows_into(node.inputs[1 - fetched->side]) == 0 &&
             flow.rows_into(node) >= flow.workspace.tuning.parallel_entries) {
    const auto sort_side = [&](std::size_t side) {
      changes[side] = sort_change(flow, node.inputs[side], {join.key}, output.unmatched(side));
      return changes[side] != nullptr;
    };
    // A side can change without an input, as with the clock.
    if (!sort_side(1 - fetched->side) && try_stream_change(flow, node, *fetched, sink)) return;
    sort_side(fetched->side);
  } else {
    changes = sort_changes(flow, node, {join.key}, {output.unmatched(0), output.unmatched(1)});
  }
  const auto open_side = [&](std::size_t side) {
    const FetchedSides::Side* own = fetched != nullptr ? flow.fetched->find(node, side) : nullptr;
    if (own == nullptr) return KeyedInput(flow, changes[side], join.state + side, join.key.size());
    return KeyedInput(flow, flow.fetched->old_rows(flow, *own, changes[side], changes[1 - side]), changes[side],
                      join.key.size());
  };
  KeyedInput left = open_side(0);
  KeyedInput right = open_side(1);
  for (const KeyedInput* input : {&left, &right}) {
    if (flow.fetched != nullptr && input->state() != no_column)
      flow.fetched->note_rows(input->state(), input->new_runs());
  }
  output.finish(left, right);
}

}  // namespace lakelet

// Join on a range: inequalities, and ASOF.
//
// Rule:  Δ(A ⋈ B) = inserted(A) ⋈ B_new − deleted(A) ⋈ B_old + kept(A) ⋈ ΔB
// State: each side's rows, ordered by key and then by point.
// Cost:  for each changed row, the other side's rows within its bounds.
#include "dataflow/state/keyed_input.h"

namespace lakelet {
namespace {

/// Where on the other side a row's partners lie.
struct Bounds {
  void set(ByteView key, ByteView row) {
    row.remove_prefix(key.size());
    row.remove_prefix(leading_values(row, 1).size());
    for (ByteBuffer* bound : {&first, &last}) {
      const ByteView value = leading_values(row, 1);
      bound->assign(key);
      if (!starts_with_null(value)) bound->append(value);
      row.remove_prefix(value.size());
    }
  }

  ByteBuffer first;
  ByteBuffer last;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const RangeJoinNode& join, const ChangeSink& sink) {
  const RowOrder order{join.key, 3};
  KeyedInput left(flow, node.inputs[0], join.state, order);
  KeyedInput right(flow, node.inputs[1], join.state + 1, order);
  Output output(node.types, sink, flow.workspace.cancellation);
  Bounds bounds;

  IndexCursor& right_before = right.before();
  IndexCursor& right_after = right.after();
  IndexCursor& left_change = left.change();
  for (left_change.scan_all(); left_change.valid(); left_change.next()) {
    const Entry& a = left_change.entry();
    bounds.set(left.key_of(a.key), a.key);
    IndexCursor& partners = a.weight > 0 ? right_after : right_before;
    partners.scan(bounds.first.view(), bounds.last.view());
    // Of disjoint intervals, a point is in the first that does not end before it, or in the next if that one ends at
    // it.
    for (int seen = 0; partners.valid() && !(join.kind == RangeKind::disjoint && seen++ == 2); partners.next()) {
      output.add(a.key, partners.entry().key, multiply_weights(a.weight, partners.entry().weight));
    }
  }

  KeptRows kept(left);
  IndexCursor& right_change = right.change();
  for (right_change.scan_all(); right_change.valid() && !flow.first_build; right_change.next()) {
    const Entry& b = right_change.entry();
    bounds.set(right.key_of(b.key), b.key);
    kept.for_each(bounds.first.view(), bounds.last.view(),
                  [&](ByteView a, Weight weight) { output.add(a, b.key, multiply_weights(weight, b.weight)); });
  }
  output.flush();
}

}  // namespace lakelet

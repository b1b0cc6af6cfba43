// A comparison with a value that moves: a scalar subquery, or the time.
//
// Rule:  with f(a) the number of limits that row a passes, Δ = inserted(A) · f_new − deleted(A) · f_old + kept(A) · Δf.
//        When a limit only moves, Δf is 0 outside the range from its old value to its new one.
// State: the rows, ordered by key and then by the compared value; and the limits.
// Cost:  each changed row, plus the rows between the old and the new limit.
#include "dataflow/state/keyed_input.h"

namespace lakelet {
namespace {

/// The few limits under one key, in order, with their weights.
class Limits {
 public:
  Limits(IndexCursor& rows, ExpressionType comparison) : rows_(rows), comparison_(comparison) {}

  void load(ByteView key) {
    limits_.clear();
    for (rows_.scan_key(key); rows_.valid(); rows_.next()) {
      const ByteView value = rows_.entry().key.substr(key.size());
      if (!starts_with_null(value)) limits_.emplace_back(value, rows_.entry().weight);
    }
  }

  bool empty() const { return limits_.empty(); }
  const Bytes& least() const { return limits_.front().first; }
  const Bytes& greatest() const { return limits_.back().first; }
  Weight total() const {
    Weight sum = 0;
    for (const auto& [limit, weight] : limits_) sum += weight;
    return sum;
  }

  Weight passed_by(ByteView value) const {
    Weight passed = 0;
    for (const auto& [limit, weight] : limits_) {
      const int order = compare_bytes(value, limit);
      if (order == 0 ? includes_equal() : (order > 0) == wants_greater(comparison_)) passed += weight;
    }
    return starts_with_null(value) ? 0 : passed;
  }

 private:
  bool includes_equal() const {
    return comparison_ == ExpressionType::COMPARE_GREATERTHANOREQUALTO ||
           comparison_ == ExpressionType::COMPARE_LESSTHANOREQUALTO;
  }

  IndexCursor& rows_;
  ExpressionType comparison_;
  std::vector<std::pair<Bytes, Weight>> limits_;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const ThresholdNode& threshold, const ChangeSink& sink) {
  const RowOrder order{threshold.key, 1};
  KeyedInput rows(flow, node.inputs[0], threshold.state, order);
  KeyedInput limits(flow, node.inputs[1], threshold.state + 1, order);
  Output output(node.types, sink, flow.workspace.cancellation);
  Limits before(limits.before(), threshold.comparison);
  Limits after(limits.after(), threshold.comparison);
  Limits moved(limits.change(), threshold.comparison);
  IndexCursor& change = rows.change();
  KeptRows kept(rows);

  for_each_changed_key({&rows, &limits}, [&](ByteView key) {
    const auto emit = [&](const Limits& by, ByteView row, Weight weight) {
      const Weight passed = by.passed_by(leading_values(row.substr(key.size()), 1));
      if (passed != 0) output.add(row, {}, multiply_weights(weight, passed));
    };
    before.load(key);
    after.load(key);
    for (change.scan_prefix(key); change.valid(); change.next()) {
      emit(change.entry().weight > 0 ? after : before, change.entry().key, change.entry().weight);
    }
    moved.load(key);
    if (moved.empty()) return;
    const bool only_moves = moved.total() == 0;
    const bool upwards = wants_greater(threshold.comparison);
    const Bytes first = Bytes(key) + (only_moves || upwards ? moved.least() : "");
    const Bytes last = Bytes(key) + (only_moves || !upwards ? moved.greatest() : "");
    kept.for_each(first, last, [&](ByteView row, Weight weight) { emit(moved, row, weight); });
  });
  output.flush();
}

}  // namespace lakelet

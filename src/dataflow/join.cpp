// Inner join.
//
// Rule:  for rows a and b with one key, Δ(a ⋈ b) = new(a) · new(b) − old(a) · old(b), where old and new are weights.
//        A pair that never coexisted gets 0 and is never formed. The shorter textbook form would form it, and a later
//        expression could throw on it.
// State: each side's rows, ordered by join key. A row with a NULL key is not kept: it can never match.
// Cost:  one probe for each changed key, plus the output.
#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "dataflow/dataflow.h"
#include "dataflow/output.h"
#include "index/merging.h"
#include "index/sorter.h"

namespace lakelet {
namespace {

/// Runs one input and stores its change as a run, sorted and consolidated. Null if nothing changed.
RunPtr sort_change(Dataflow& flow, const Node& input, const JoinNode& join) {
  const idx_t key_columns = join.nulls_match.size();
  Sorter sorter(flow.workspace, MergeRule::sum);
  ByteBuffer bytes;
  flow.run(input, [&](DataChunk& rows, const Weight* weights) {
    RowEncoder encoder;
    std::vector<idx_t> null_checks;
    for (idx_t i = 0; i < rows.ColumnCount(); ++i) {
      encoder.add(rows, i, i < key_columns ? Equality::sql : Equality::exact);
      if (i < key_columns && !join.nulls_match[i]) null_checks.push_back(i);
    }
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (std::ranges::any_of(null_checks, [&](idx_t i) { return encoder.column(i).is_null(row); })) continue;
      bytes.clear();
      encoder.encode(row, bytes);
      sorter.add({bytes.view(), {}, weights[row]});
    }
  });
  return sorter.write_run();
}

/// One side's rows under one key, a bounded batch at a time: a key may have millions.
class Side {
 public:
  struct Row {
    std::size_t offset;
    std::size_t size;
    Weight before;
    Weight after;
  };

  Side(Workspace& workspace, const Index& stored, const RunPtr& change)
      : most_bytes_(workspace.tuning.buffer_bytes),
        stored_(workspace, stored, MergeRule::sum),
        change_(workspace, {change}, MergeRule::sum) {
    change_.scan_all();
  }

  /// The first changed row that has not been passed.
  std::optional<ByteView> next_change() const {
    return change_.valid() ? std::optional(change_.entry().key) : std::nullopt;
  }
  bool changes(ByteView key) const { return change_.valid() && change_.entry().key.starts_with(key); }

  /// Loads the first batch. Unless the other side changed too, only the differences of weights matter, and
  /// `with_stored` can be false.
  void start(ByteView key, bool with_stored) {
    key_ = key;
    with_stored_ = with_stored;
    if (with_stored) stored_.scan_prefix(key);
    load();
    is_first_batch_ = true;
  }
  /// False, and no rows, after the last.
  bool next_batch() {
    if (!has_stored() && !changes(key_)) return false;
    load();
    is_first_batch_ = false;
    return true;
  }
  void rewind() {
    if (is_first_batch_) return;
    change_.scan(key_, {});
    start(key_, with_stored_);
  }
  void skip(ByteView key) {
    while (changes(key)) change_.next();
  }

  const std::vector<Row>& rows() const { return rows_; }
  const std::vector<Row>& changed_rows() const { return changed_rows_; }
  ByteView bytes(const Row& row) const { return {bytes_.data() + row.offset, row.size}; }
  std::uint64_t stored_rows_read() const { return stored_.entries_read(); }

 private:
  bool has_stored() const { return with_stored_ && stored_.valid(); }

  void load() {
    bytes_.clear();
    rows_.clear();
    changed_rows_.clear();
    do {
      const bool changed = changes(key_);
      if (!changed && !has_stored()) return;
      int order = changed ? 1 : -1;
      if (changed && has_stored()) order = compare_bytes(stored_.entry().key, change_.entry().key);
      const ByteView row = order < 0 ? stored_.entry().key : change_.entry().key;
      const Weight before = order <= 0 ? stored_.entry().weight : 0;
      const Weight after = order >= 0 ? add_weights(before, change_.entry().weight) : before;
      invariant(after >= 0 || !with_stored_, "a join's input loses only rows that it had");
      rows_.push_back({bytes_.size(), row.size(), before, after});
      bytes_.append(row);
      if (order <= 0) stored_.next();
      if (order >= 0) {
        changed_rows_.push_back(rows_.back());
        change_.next();
      }
    } while (bytes_.size() + rows_.size() * sizeof(Row) < most_bytes_);
  }

  std::size_t most_bytes_;
  IndexCursor stored_;
  IndexCursor change_;
  ByteView key_;
  bool with_stored_ = false;
  bool is_first_batch_ = true;
  ByteBuffer bytes_;
  std::vector<Row> rows_;
  std::vector<Row> changed_rows_;
};

void pair_batches(const Side& left, const Side& right, Output& output) {
  for (const Side::Row& a : right.changed_rows().empty() ? left.changed_rows() : left.rows()) {
    for (const Side::Row& b : a.before == a.after ? right.changed_rows() : right.rows()) {
      const Weight weight = add_weights(multiply_weights(a.after, b.after), -multiply_weights(a.before, b.before));
      if (weight != 0) output.add(left.bytes(a), right.bytes(b), weight);
    }
  }
}

void join_key(ByteView key, Side& left, Side& right, Output& output) {
  const bool left_changed = left.changes(key);
  const bool right_changed = right.changes(key);
  // Most keys find no partner, so the side that may turn out empty is looked at first.
  Side& probed = left_changed ? right : left;
  Side& probing = left_changed ? left : right;
  probed.start(key, true);
  if (probed.rows().empty()) {
    probing.skip(key);
    return;
  }
  probing.start(key, left_changed && right_changed);
  do {
    right.rewind();
    do {
      pair_batches(left, right, output);
    } while (right.next_batch());
  } while (left.next_batch());
}

}  // namespace

void run_join(Dataflow& flow, const Node& node, const JoinNode& join, const ChangeSink& sink) {
  const RunPtr left_change = sort_change(flow, node.inputs[0], join);
  const RunPtr right_change = sort_change(flow, node.inputs[1], join);
  if (!left_change && !right_change) return;

  Index& left_state = flow.state[join.state];
  Index& right_state = flow.state[join.state + 1];
  Side left(flow.workspace, left_state, left_change);
  Side right(flow.workspace, right_state, right_change);
  Output output(node.types, sink, flow.workspace.cancellation);
  ByteBuffer key;
  while (left.next_change() || right.next_change()) {
    const auto a = left.next_change();
    const auto b = right.next_change();
    key.assign(leading_values(!b || (a && compare_bytes(*a, *b) < 0) ? *a : *b, join.nulls_match.size()));
    join_key(key.view(), left, right, output);
  }
  output.flush();

  flow.rows_read += left.stored_rows_read() + right.stored_rows_read();
  add_run(flow.workspace, left_state, MergeRule::sum, left_change);
  add_run(flow.workspace, right_state, MergeRule::sum, right_change);
}

}  // namespace lakelet

// Join on a key: inner, left, right and full.
//
// Rule:  for rows a and b with one key, Δ(a ⋈ b) = new(a) · new(b) − old(a) · old(b), where old and new are weights.
//        A pair that never coexisted gets 0 and is never formed. The shorter textbook form would form it, and a later
//        expression could throw on it. A kept row's padded form is there just while the other side lacks its key.
// State: each side's rows, ordered by join key. A row with a NULL key is not kept: it can never match.
// Cost:  one probe for each changed key, plus the output.
#include "base/errors.h"
#include "dataflow/keyed_input.h"

namespace lakelet {
namespace {

/// One side's rows under one key, a bounded batch at a time: a key may have millions.
class Side {
 public:
  struct Row {
    std::size_t offset;
    std::size_t size;
    Weight before;
    Weight after;
  };

  Side(Workspace& workspace, KeyedInput& input)
      : most_bytes_(workspace.tuning.buffer_bytes), stored_(input.before()), change_(input.change()) {
    change_.scan_all();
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
  IndexCursor& stored_;
  IndexCursor& change_;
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

/// How many rows there are under the key, counted as far as `enough`.
Weight count_rows(IndexCursor& rows, ByteView key, Weight enough) {
  Weight count = 0;
  for (rows.scan_prefix(key); rows.valid() && (count += rows.entry().weight) < enough;) rows.next();
  return count;
}

/// Gives the change in `own`'s rows that have no partner in `other`.
template <class Emit>
void pad_unmatched(KeyedInput& own, KeyedInput& other, bool single, Emit emit) {
  IndexCursor& own_before = own.before();
  IndexCursor& own_after = own.after();
  IndexCursor& own_change = own.change();
  IndexCursor& other_before = other.before();
  IndexCursor& other_after = other.after();
  for_each_changed_key({&own, &other}, [&](ByteView key) {
    const bool was_alone = count_rows(other_before, key, 1) == 0;
    const Weight partners = count_rows(other_after, key, single ? 2 : 1);
    if (single && partners > 1 && count_rows(own_after, key, 1) > 0) {
      throw InvalidInputError("More than one row returned by a subquery used as an expression",
                              "make the subquery give one row, with an aggregate or with ORDER BY and LIMIT 1");
    }
    if (!was_alone && partners != 0) return;
    IndexCursor& rows = partners != 0 ? own_before : (was_alone ? own_change : own_after);
    for (rows.scan_prefix(key); rows.valid(); rows.next()) {
      emit(rows.entry().key, partners != 0 ? -rows.entry().weight : rows.entry().weight);
    }
  });
}

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const JoinNode& join, const ChangeSink& sink) {
  Output output(node.types, sink, flow.workspace.cancellation);
  const Bytes no_left(node.inputs[0].types.size(), static_cast<char>(value_tag::null));
  const Bytes no_right(node.inputs[1].types.size(), static_cast<char>(value_tag::null));
  const RowSink left_alone = [&](ByteView row, Weight weight) { output.add(row, no_right, weight); };
  const RowSink right_alone = [&](ByteView row, Weight weight) { output.add(no_left, row, weight); };
  KeyedInput left(flow, node.inputs[0], join.state, {join.key}, join.keeps_left ? left_alone : nullptr);
  KeyedInput right(flow, node.inputs[1], join.state + 1, {join.key}, join.keeps_right ? right_alone : nullptr);
  if (left.changed() || right.changed()) {
    Side left_side(flow.workspace, left);
    Side right_side(flow.workspace, right);
    for_each_changed_key({&left, &right}, [&](ByteView key) { join_key(key, left_side, right_side, output); });
    if (join.keeps_left) pad_unmatched(left, right, join.single, left_alone);
    if (join.keeps_right) pad_unmatched(right, left, false, right_alone);
  }
  output.flush();
  left.finish();
  right.finish();
}

}  // namespace lakelet

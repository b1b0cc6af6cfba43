// The first rows of each group: LIMIT, min and max, DISTINCT ON, and a bounded row_number(), rank() or dense_rank().
//
// Rule:  a changed group's old first rows are deleted and its new ones inserted. Ties fall by the rows' bytes, so the
//        old ones can be read again from the state.
// State: all rows, ordered by group and then by sort key.
// Cost:  offset + limit rows, twice, for each changed group. Rows that tie for a rank are read only if it changes.
#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "dataflow/state/keyed_input.h"

namespace lakelet {
namespace {

/// Walks each changed group's old and new version in step. `visit` is told which of the two are at the next key.
template <typename Walk, typename Visit>
void walk_in_step(KeyedInput& input, Walk& before, Walk& after, const Visit& visit) {
  for_each_changed_key({&input}, [&](ByteView group) {
    before.start(group);
    after.start(group);
    while (before.valid() || after.valid()) {
      int order = before.valid() ? -1 : 1;
      if (before.valid() && after.valid()) order = compare_bytes(before.key(), after.key());
      visit(order <= 0, order >= 0);
      if (order <= 0) before.next();
      if (order >= 0) after.next();
    }
  });
}

/// Walks a group's rows between the offset and the limit, in order.
class FirstRows {
 public:
  FirstRows(IndexCursor& rows, const TopNode& top) : rows_(rows), top_(top) {}

  void start(ByteView group) {
    rows_.scan_key(group);
    passed_ = 0;
    taken_ = 0;
    next();
  }

  void next() {
    const std::uint64_t end = top_.offset + top_.limit;
    for (copies_ = 0; copies_ == 0 && passed_ < end && rows_.valid();) {
      invariant(rows_.entry().weight > 0, "a group loses only rows that it had");
      const auto weight = static_cast<std::uint64_t>(rows_.entry().weight);
      if (taken_ == weight) {
        rows_.next();
        taken_ = 0;
        continue;
      }
      const bool skipping = passed_ < top_.offset;
      const std::uint64_t count =
          std::min(top_.numbered ? 1 : weight - taken_, (skipping ? top_.offset : end) - passed_);
      taken_ += count;
      passed_ += count;
      if (!skipping) copies_ = static_cast<Weight>(count);
    }
    if (copies_ == 0) return;
    row_.assign(rows_.entry().key);
    if (top_.numbered) encode_unsigned(passed_, row_);
  }

  bool valid() const { return copies_ != 0; }
  /// The current row, as it is output.
  ByteView key() const { return row_.view(); }
  /// How many copies of it are among the first rows.
  Weight copies() const { return copies_; }

 private:
  IndexCursor& rows_;
  const TopNode& top_;
  std::uint64_t passed_ = 0;
  /// How much of the current entry's weight has been passed.
  std::uint64_t taken_ = 0;
  Weight copies_ = 0;
  ByteBuffer row_;
};

void update_first_rows(const TopNode& top, KeyedInput& input, Output& output) {
  FirstRows before(input.before(), top);
  FirstRows after(input.after(), top);
  walk_in_step(input, before, after, [&](bool is_old, bool is_new) {
    const Weight weight = (is_new ? after.copies() : 0) - (is_old ? before.copies() : 0);
    if (weight != 0) output.add(is_old ? before.key() : after.key(), {}, weight);
  });
}

/// Walks the values that a group's rows are sorted by, as far as their ranks are within the limit.
class FirstRanks {
 public:
  FirstRanks(IndexCursor& rows, const TopNode& top) : rows_(rows), top_(top) {}

  void start(ByteView group) {
    rows_.scan_key(group);
    next_rank_ = 1;
    next();
  }

  void next() {
    rank_ = rows_.valid() && next_rank_ <= top_.limit ? next_rank_ : 0;
    if (rank_ == 0) return;
    peers_ = leading_values(rows_.entry().key, top_.groups + 1);
    if (top_.ranking == Ranking::dense_rank) {
      const Bytes end = key_after(peers_);
      next_rank_ = end.empty() ? UINT64_MAX : next_rank_ + 1;
      if (next_rank_ <= top_.limit) rows_.advance_to(end);
      return;
    }
    for (; next_rank_ <= top_.limit && rows_.valid() && has_prefix(rows_.entry().key, peers_); rows_.next()) {
      next_rank_ += static_cast<std::uint64_t>(rows_.entry().weight);
    }
  }

  bool valid() const { return rank_ != 0; }
  /// What the rows with the current value start with.
  ByteView key() const { return peers_; }
  std::uint64_t rank() const { return rank_; }

 private:
  IndexCursor& rows_;
  const TopNode& top_;
  std::uint64_t rank_ = 0;
  std::uint64_t next_rank_ = 0;
  Bytes peers_;
};

void update_first_ranks(const TopNode& top, KeyedInput& input, Output& output) {
  FirstRanks before(input.before(), top);
  FirstRanks after(input.after(), top);
  IndexCursor& old_rows = input.before();
  IndexCursor& new_rows = input.after();
  IndexCursor& change = input.change();
  ByteBuffer number;
  const auto emit = [&](IndexCursor& rows, const FirstRanks& value, Weight sign) {
    number.clear();
    if (top.numbered) encode_unsigned(value.rank(), number);
    for (rows.scan_prefix(value.key()); rows.valid(); rows.next()) {
      output.add(rows.entry().key, number.view(), sign * rows.entry().weight);
    }
  };
  walk_in_step(input, before, after, [&](bool is_old, bool is_new) {
    if (is_old && is_new && (!top.numbered || before.rank() == after.rank())) return emit(change, after, 1);
    if (is_old) emit(old_rows, before, -1);
    if (is_new) emit(new_rows, after, 1);
  });
}

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const TopNode& top, const ChangeSink& sink) {
  KeyedInput input(flow, node.inputs[0], top.state, RowOrder::by_group(top.groups, 1));
  if (!input.changed()) return;
  Output output(node.types, sink, flow.workspace.cancellation);
  top.ranking == Ranking::row_number ? update_first_rows(top, input, output) : update_first_ranks(top, input, output);
  output.flush();
}

}  // namespace lakelet

// ASOF with a further condition.
//
// Rule:  a left row's partner is the first right row from its own time on that meets the condition. So only a change
//        between those two times can give it another. Such a row, like a changed one, has its stored pair deleted, and
//        searches again.
// State: the pairs as intervals from the one time to the other, and the right's rows, each with a tree.
// Cost:  for each row that searches, the right's rows up to its partner.
#include "dataflow/ordered/ordered_input.h"
#include "index/sorter.h"

namespace lakelet {
namespace {

/// Finds the partners of a batch of left rows with one key. The condition is tested on whole chunks of pairs, so each
/// row tries one candidate at first, and twice as many in each further round.
class NearestSearch {
 public:
  NearestSearch(Workspace& workspace, const Node& node, const NearestNode& nearest, OrderedGroup& right, Sorter& pairs)
      : workspace_(workspace),
        nearest_(nearest),
        right_(right),
        pairs_(pairs),
        no_partner_(node.inputs[1].types.size(), static_cast<char>(value_tag::null)),
        executor_(workspace.context, *nearest.condition),
        candidates_(node.types),
        passed_(chunk_rows) {}

  /// The rows must come in order.
  void add(ByteView row, Weight weight) {
    const ByteView key = leading_values(row, nearest_.key.size());
    if (key != key_) {
      finish();
      key_ = key;
      right_.open(key);
    }
    const ByteView time = value_in(row, nearest_.key.size());
    right_.trim();
    seekers_.push_back(
        {Bytes(row), weight, nearest_.skips_peers ? right_.position_after(time) : right_.position_of(time)});
    bytes_ += row.size() + sizeof(Seeker);
    if (bytes_ > workspace_.tuning.buffer_bytes / 16) finish();
  }

  void finish() {
    for (Weight tries = 1; !seekers_.empty(); tries = std::min<Weight>(2 * tries, chunk_rows)) {
      for (Seeker& seeker : seekers_) offer_candidates(seeker, tries);
      test_candidates();
      std::erase_if(seekers_, [&](const Seeker& seeker) {
        if (!seeker.has_partner && seeker.next == right_.size()) add_pair(seeker, no_partner_);
        return seeker.has_partner || seeker.next == right_.size();
      });
    }
    bytes_ = 0;
  }

 private:
  struct Seeker {
    Bytes row;
    Weight weight;
    /// The position of its next candidate.
    Weight next;
    bool has_partner = false;
  };

  ByteView right_row(Weight position) {
    right_.trim();
    partner_.assign(*key_);
    partner_.append(right_.row_at(position));
    return partner_.view();
  }

  void offer_candidates(Seeker& seeker, Weight tries) {
    for (; tries > 0 && seeker.next < right_.size() && !seeker.has_partner; --tries) {
      candidates_.add(seeker.row, right_row(seeker.next));
      offered_.emplace_back(&seeker, seeker.next++);
      if (candidates_.full()) test_candidates();
    }
  }

  void test_candidates() {
    workspace_.cancellation.check();
    if (offered_.empty()) return;
    const idx_t count = executor_.SelectExpression(candidates_.decode(), passed_);
    std::sort(passed_.data(), passed_.data() + count);
    for (idx_t i = 0; i < count; ++i) {
      const auto [seeker, position] = offered_[passed_.get_index(i)];
      if (!std::exchange(seeker->has_partner, true)) add_pair(*seeker, right_row(position));
    }
    offered_.clear();
  }

  void add_pair(const Seeker& seeker, ByteView partner) {
    pair_.assign(seeker.row);
    pair_.append(partner);
    pairs_.add(pair_.view(), seeker.weight);
  }

  Workspace& workspace_;
  const NearestNode& nearest_;
  OrderedGroup& right_;
  Sorter& pairs_;
  Bytes no_partner_;
  duckdb::ExpressionExecutor executor_;

  std::optional<Bytes> key_;
  std::vector<Seeker> seekers_;
  std::size_t bytes_ = 0;
  RowBuffer candidates_;
  /// Whose candidate each row of the buffer is, and from which position.
  std::vector<std::pair<Seeker*, Weight>> offered_;
  SelectionVector passed_;
  ByteBuffer partner_;
  ByteBuffer pair_;
};

/// Adds to `rows` the left row of each pair whose interval holds a change of the right side.
void find_disturbed(OrderedGroup& pairs, std::size_t left_columns, KeyedInput& right, Sorter& rows) {
  IndexCursor& change = right.change();
  const auto changed_time = [&] { return value_in(change.entry().key, right.key_size()); };
  ByteBuffer left;
  for_each_changed_key({&right}, [&](ByteView key) {
    change.scan_prefix(key);
    pairs.open(key);
    const auto reaches_change = [&](ByteView end) { return end >= changed_time(); };
    pairs.for_each({left_columns, 0, reaches_change}, [&](ByteView pair, Weight /*copies*/) {
      while (change.valid() && changed_time() < value_in(pair, 0)) change.next();
      if (!change.valid()) return false;
      left.assign(key);
      left.append(leading_values(pair, left_columns - right.key_size()));
      if (reaches_change(value_in(pair, left_columns))) rows.add(left.view(), 1);
      return true;
    });
  });
}

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const NearestNode& nearest, const ChangeSink& sink) {
  Workspace& workspace = flow.workspace;
  const auto [left_change, right_change] = sort_changes(flow, node, {nearest.key, 1});
  if (!left_change && !right_change) return;
  KeyedInput right(flow, right_change, nearest.state + 1, nearest.key.size());
  OrderedInput right_order(flow, right, nearest.state + 3, {});
  // A pair is the left row, and then the partner's key and time. The tree leaves out the first key, so the partner's
  // time is in this column.
  const std::size_t left_columns = node.inputs[0].types.size();

  Sorter disturbed(workspace, MergeRule::sum);
  OrderedGroup old_pairs(flow, flow.state[nearest.state], flow.state[nearest.state + 2]);
  find_disturbed(old_pairs, left_columns, right, disturbed);

  Sorter difference(workspace, MergeRule::sum);
  NearestSearch search(workspace, node, nearest, right_order.after(), difference);
  IndexCursor stored(workspace, flow.state[nearest.state], MergeRule::sum);
  const auto pair_again = [&](ByteView row, Weight added) {
    stored.scan_prefix(row);
    const Weight before = stored.valid() ? stored.entry().weight : 0;
    if (before != 0) difference.add(stored.entry().key, -before);
    if (add_weights(before, added) != 0) search.add(row, before + added);
  };
  IndexCursor changed(workspace, {left_change}, MergeRule::sum);
  changed.scan_all();
  const auto pass_changes_below = [&](ByteView row) {
    for (; changed.valid() && is_before(changed.entry().key, row); changed.next())
      pair_again(changed.entry().key, changed.entry().weight);
  };
  disturbed.drain([&](const Entry& row) {
    pass_changes_below(row.key);
    if (!changed.valid() || changed.entry().key != row.key) pair_again(row.key, 0);
  });
  pass_changes_below({});
  search.finish();
  flow.rows_read += stored.entries_read();

  const KeyedInput pairs(flow, difference.write_run(KeyEnding::plain, static_cast<unsigned>(nearest.key.size())),
                         nearest.state, nearest.key.size());
  const OrderedInput pair_order(flow, pairs, nearest.state + 2, {{{Measure::Kind::greatest, left_columns}}});
  emit_runs(workspace, {pairs.change_run()}, node.types, sink);
}

}  // namespace lakelet

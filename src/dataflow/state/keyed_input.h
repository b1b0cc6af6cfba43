// An input that an operator keeps in its state, ordered by key: its stored rows, and their change in this refresh.
#pragma once

#include <deque>

#include "dataflow/dataflow.h"
#include "dataflow/output.h"
#include "index/index_cursor.h"

namespace lakelet {

using RowSink = std::function<void(ByteView row, Weight weight)>;

inline bool starts_with_null(ByteView values) { return static_cast<std::uint8_t>(values[0]) == value_tag::null; }

/// The least key above all that start with `prefix`. It is empty if there is none.
inline Bytes key_after(ByteView prefix) {
  Bytes key(prefix.substr(0, prefix.find_last_not_of('\xFF') + 1));
  if (!key.empty()) key.back() = static_cast<char>(key.back() + 1);
  return key;
}

/// The value in that column of an encoded row.
inline ByteView value_in(ByteView row, std::size_t column) {
  return leading_values(row.substr(leading_values(row, column).size()), 1);
}

struct RowOrder {
  std::vector<KeyMatch> key;
  /// How many columns after the key are also encoded as SQL compares them.
  std::size_t sorted = 0;

  static RowOrder by_group(std::size_t groups, std::size_t sorted = 0) {
    return {std::vector(groups, KeyMatch::not_distinct), sorted};
  }
};

/// Runs a node and gives its change as a run of encoded rows, sorted and consolidated; null if nothing changed.
/// A row with a NULL where the key needs equality can match nothing. It goes to `unmatched`, if that is set.
RunPtr sort_change(Dataflow& flow, const Node& input, const RowOrder& order, const RowSink& unmatched = nullptr);

/// Calls `sort_change` for both inputs of a node, side by side if it can.
std::array<RunPtr, 2> sort_changes(Dataflow& flow, const Node& node, const RowOrder& order,
                                   const std::array<RowSink, 2>& unmatched = {});

/// Passes on the entries of the runs, any of which may be null, as rows.
void emit_runs(Workspace& workspace, const Index& runs, const Types& types, const ChangeSink& sink);

class KeyedInput {
 public:
  KeyedInput(Dataflow& flow, const Node& input, std::size_t state, const RowOrder& order)
      : KeyedInput(flow, sort_change(flow, input, order), state, order.key.size()) {}
  /// Takes a change that is sorted already. Both constructors add the change to the state.
  KeyedInput(Dataflow& flow, RunPtr change, std::size_t state, std::size_t key_size)
      : flow_(flow), stored_(flow.state[state]), change_(std::move(change)), state_(state), key_size_(key_size) {
    flow.store(state, MergeRule::sum, change_);
  }
  /// Stands for rows that are not in the state, and stores nothing.
  KeyedInput(Dataflow& flow, Index old_rows, RunPtr change, std::size_t key_size)
      : flow_(flow), stored_(std::move(old_rows)), change_(std::move(change)), state_(no_column), key_size_(key_size) {}
  KeyedInput(const KeyedInput&) = delete;
  KeyedInput& operator=(const KeyedInput&) = delete;
  ~KeyedInput() {
    for (const IndexCursor& cursor : counted_) flow_.rows_read += cursor.entries_read();
  }

  bool changed() const { return change_ != nullptr; }
  const RunPtr& change_run() const { return change_; }
  const Index& old_runs() const { return stored_; }
  Index new_runs() const;
  /// The number of the index that has the rows.
  std::size_t state() const { return state_; }
  std::size_t key_size() const { return key_size_; }
  ByteView key_of(ByteView row) const { return leading_values(row, key_size_); }

  /// Says that the old rows are about to be read under each key in which one of those inputs changed.
  void announce_probes(const std::vector<KeyedInput*>& by) const;

  /// These open a new cursor on the old rows, the new rows or the change. It lasts as long as this object.
  IndexCursor& before() { return counted_.emplace_back(flow_.workspace, stored_, MergeRule::sum); }
  IndexCursor& after() { return counted_.emplace_back(flow_.workspace, new_runs(), MergeRule::sum); }
  IndexCursor& change() { return uncounted_.emplace_back(flow_.workspace, Index{change_}, MergeRule::sum); }

 private:
  Dataflow& flow_;
  Index stored_;
  RunPtr change_;
  std::size_t state_;
  std::size_t key_size_;
  std::deque<IndexCursor> counted_;
  std::deque<IndexCursor> uncounted_;
};

/// The rows that an input had both before and after its change.
class KeptRows {
 public:
  explicit KeptRows(KeyedInput& input) : before_(input.before()), change_(input.change()) {}

  /// Calls `visit(row, weight)` for the kept rows from `first` to `last`, with the bounds of IndexCursor::scan.
  template <class Visit>
  void for_each(ByteView first, ByteView last, Visit visit) {
    before_.scan(first, last);
    if (before_.valid()) change_.scan(first, last);
    for (; before_.valid(); before_.next()) {
      const Entry& row = before_.entry();
      change_.advance_to(row.key);
      const bool changed = change_.valid() && change_.entry().key == row.key;
      const Weight kept = row.weight + (changed ? std::min<Weight>(change_.entry().weight, 0) : 0);
      if (kept != 0) visit(row.key, kept);
    }
  }

 private:
  IndexCursor& before_;
  IndexCursor& change_;
};

/// Visits, in order, each key under which one of the inputs changed.
template <class Visit>
void for_each_changed_key(const std::vector<KeyedInput*>& inputs, Visit visit) {
  for (const KeyedInput* input : inputs) input->announce_probes(inputs);
  std::vector<IndexCursor*> changes;
  for (KeyedInput* input : inputs) changes.emplace_back(&input->change())->scan_all();
  ByteBuffer key;
  while (true) {
    const IndexCursor* first = nullptr;
    for (const IndexCursor* change : changes) {
      if (change->valid() && (first == nullptr || compare_bytes(change->entry().key, first->entry().key) < 0))
        first = change;
    }
    if (first == nullptr) return;
    key.assign(inputs[0]->key_of(first->entry().key));
    visit(key.view());
    for (IndexCursor* change : changes) {
      while (change->valid() && has_prefix(change->entry().key, key.view())) change->next();
    }
  }
}

}  // namespace lakelet

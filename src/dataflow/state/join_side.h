// One side of a join under one key, a bounded batch of rows at a time: a key may have millions.
#pragma once

#include "base/errors.h"
#include "dataflow/state/keyed_input.h"

namespace lakelet {

class JoinSide {
 public:
  struct Row {
    std::size_t offset;
    std::size_t size;
    Weight before;
    Weight after;
  };

  JoinSide(Workspace& workspace, KeyedInput& input)
      : most_bytes_(workspace.tuning.buffer_bytes), stored_(input.before()), change_(input.change()) {}

  /// Moves to the changes from that key on.
  void seek(ByteView key) { change_.scan(key, {}); }
  /// The first changed row that has not been passed.
  std::optional<ByteView> next_change() const {
    return change_.valid() ? std::optional(change_.entry().key) : std::nullopt;
  }
  bool changes(ByteView key) const { return change_.valid() && has_prefix(change_.entry().key, key); }

  /// Loads the first batch. Unless the other side changed too, only the differences of weights matter, and
  /// `with_stored` can be false.
  void start(ByteView key, bool with_stored) {
    key_ = key;
    with_stored_ = with_stored;
    if (with_stored) stored_.scan_key(key);
    load();
    is_first_batch_ = true;
  }
  /// Loads the next batch. Returns false if the last has been loaded already.
  bool next_batch() {
    if (!has_stored() && !changes(key_)) return false;
    load();
    is_first_batch_ = false;
    return true;
  }
  void rewind() {
    if (is_first_batch_) return;
    seek(key_);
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

}  // namespace lakelet

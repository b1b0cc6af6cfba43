#include "views/edits/row_matching.h"

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "index/sorter.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

constexpr std::size_t fingerprint_bytes = sizeof(decltype(fingerprint({})));

/// An entry's key is a fingerprint of the row's `same` fields, then its `changed` values, then its id. Its value has
/// the `added` ones. `fields` has the three kinds in that order.
void sort_for_matching(Workspace& workspace, const TableVersion& table, const Fields& fields, std::size_t same,
                       std::size_t changed, Sorter& sorter) {
  ByteBuffer key;
  ByteBuffer value;
  scan_table(workspace, table, {.fields = fields}, [&](DataChunk& rows) {
    const RowEncoder encoder(rows, fields.size(), Equality::exact);
    const RowId* ids = row_ids_of(rows);
    const auto encode = [&](idx_t row, std::size_t first, std::size_t end, ByteBuffer& out) {
      for (std::size_t column = first; column < end; ++column) encoder.column(column).encode(row, out);
    };
    for (idx_t row = 0; row < rows.size(); ++row) {
      key.clear();
      encode(row, 0, same, key);
      const auto hash = fingerprint(key.view());
      key.assign({hash.data(), hash.size()});
      encode(row, same, same + changed, key);
      key.append_big_endian(ids[row]);
      value.clear();
      encode(row, same + changed, fields.size(), value);
      sorter.add({key.view(), value.view(), 1});
    }
  });
}

/// One side's rows in order. Those that find no partner in a round are kept for the next, in the same order.
class MatchingSide {
 public:
  MatchingSide(Workspace& scratch, Sorter& sorted, RowIdSet& unpaired)
      : scratch_(scratch), sorted_(sorted), unpaired_(unpaired) {}

  /// In this round, rows pair if their fingerprints and so many of their changed values are equal.
  void start_round(std::size_t compared_values, bool is_last) {
    compared_values_ = compared_values;
    if (passed_) {
      const RunPtr run = passed_->finish();
      left_over_.emplace(scratch_, run ? Index{run} : Index(), MergeRule::sum);
      left_over_->scan_all();
      passed_.reset();
    }
    if (!is_last) passed_.emplace(*scratch_.runs, scratch_.tuning, KeyEnding::plain);
    read();
  }

  /// Null at the end of the round.
  const Entry* row() const { return row_; }
  ByteView compared() const { return compared_; }

  void next() {
    if (left_over_) left_over_->next();
    read();
  }
  void pass_over() {
    if (passed_) {
      passed_->add(*row_);
    } else {
      unpaired_.add(row_id_of(row_->key));
    }
    next();
  }

 private:
  void read() {
    row_ = !left_over_ ? sorted_.next() : left_over_->valid() ? &left_over_->entry() : nullptr;
    if (row_ == nullptr) return;
    const ByteView values = leading_values(row_->key.substr(fingerprint_bytes), compared_values_);
    compared_ = row_->key.substr(0, fingerprint_bytes + values.size());
  }

  Workspace& scratch_;
  Sorter::Reader sorted_;
  RowIdSet& unpaired_;
  std::optional<IndexCursor> left_over_;
  std::optional<RunWriter> passed_;
  std::size_t compared_values_ = 0;
  const Entry* row_ = nullptr;
  ByteView compared_;
};

template <class Pair>
void pair_equal_rows(Workspace& workspace, MatchingSide& old, MatchingSide& fresh, Pair pair) {
  for (std::uint64_t step = 1; old.row() != nullptr || fresh.row() != nullptr; ++step) {
    if (step % chunk_rows == 0) workspace.cancellation.check();
    const int order = old.row() == nullptr     ? 1
                      : fresh.row() == nullptr ? -1
                                               : compare_bytes(old.compared(), fresh.compared());
    if (order != 0) {
      (order < 0 ? old : fresh).pass_over();
      continue;
    }
    pair(*old.row(), *fresh.row());
    old.next();
    fresh.next();
  }
}

}  // namespace

RowMatch match_rows(ScratchWorkspace& scratch, const TableVersion& old, const TableVersion& fresh,
                    const ColumnMatch& columns) {
  RowMatch match;
  FieldIds changed;
  for (const FieldIds& group : columns.changed) changed.insert(changed.end(), group.begin(), group.end());
  match.fields = columns.schema.select(changed);
  FieldIds ids;
  for (const Field& field : columns.schema.fields) {
    if (old.schema->find(field.id) == nullptr) {
      match.added.push_back(field);
      match.fields.push_back(field);
    } else if (!contains(changed, field.id)) {
      ids.push_back(field.id);
    }
  }
  const std::size_t same = ids.size();
  ids.insert(ids.end(), changed.begin(), changed.end());
  const Fields old_fields = old.schema->select(ids);
  std::ranges::copy(ids_of(match.added), std::back_inserter(ids));
  Fields fresh_fields;
  for (const idx_t at : positions_of(ids, columns.schema.fields)) fresh_fields.push_back(fresh.schema->fields[at]);

  Sorter old_rows(scratch, MergeRule::sum);
  Sorter fresh_rows(scratch, MergeRule::sum);
  work_on_both(
      scratch, old.row_count, [&] { sort_for_matching(scratch, old, old_fields, same, changed.size(), old_rows); },
      [&] { sort_for_matching(scratch, fresh, fresh_fields, same, changed.size(), fresh_rows); });

  MatchingSide old_side(scratch, old_rows, match.deleted);
  MatchingSide fresh_side(scratch, fresh_rows, match.inserted);
  Sorter values(scratch, MergeRule::sum);
  ByteBuffer value;
  std::size_t compared = changed.size();
  // Each round lets one more group of the changed columns differ.
  for (std::size_t groups = columns.changed.size();; compared -= columns.changed[--groups].size()) {
    for (MatchingSide* side : {&old_side, &fresh_side}) side->start_round(compared, groups == 0);
    const bool differs = compared != changed.size();
    pair_equal_rows(scratch, old_side, fresh_side, [&](const Entry& stored, const Entry& partner) {
      if (differs) match.patched.add(row_id_of(stored.key));
      if (!differs && match.added.empty()) return;
      value.assign(without_row_id(partner.key).substr(fingerprint_bytes));
      value.append(partner.value);
      values.add({stored.key.substr(stored.key.size() - sizeof(RowId)), value.view(), 1});
    });
    if (groups == 0) break;
  }
  if (RunPtr run = values.write_run()) match.values = {std::move(run)};
  return match;
}

}  // namespace lakelet

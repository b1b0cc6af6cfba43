#include "sources/postgres/logged_changes.h"

#include "editing/keyed_change.h"
#include "sources/postgres/partial_puts.h"
#include "sources/postgres/spooled_row.h"
#include "table/row_difference.h"

namespace lakelet {
namespace {

using postgres::LoggedRow;
using postgres::Lsn;
using postgres::ObjectId;

class ChangeRouter final : public postgres::LogVisitor {
 public:
  ChangeRouter(const std::multimap<ObjectId, LoggedChanges*>& by_leaf, Cancellation& cancellation)
      : by_leaf_(by_leaf), cancellation_(cancellation) {}

  void begin(Lsn commit_start) override { commit_start_ = commit_start; }
  void describe(ObjectId table, const postgres::LoggedTable& columns) override {
    for (LoggedChanges* changes : readers_of(table)) changes->describe(table, columns);
  }
  void change(ObjectId table, bool is_insert, const LoggedRow& old_row, const LoggedRow& new_row) override {
    for (LoggedChanges* changes : readers_of(table)) touch(*changes).change(table, is_insert, old_row, new_row);
  }
  void truncate(ObjectId table) override {
    for (LoggedChanges* changes : readers_of(table)) touch(*changes).truncate();
  }
  void commit(Lsn commit_end) override {
    for (LoggedChanges* changes : touched_) changes->commit(commit_end);
    touched_.clear();
  }
  bool wants_more() override {
    cancellation_.check();
    return true;
  }

 private:
  using Entries = std::ranges::subrange<std::multimap<ObjectId, LoggedChanges*>::const_iterator>;

  /// A table without readers is a partition that has gone, or one whose source has, so its changes do not matter.
  std::ranges::values_view<Entries> readers_of(ObjectId table) const {
    const auto [first, last] = by_leaf_.equal_range(table);
    return std::views::values(Entries(first, last));
  }

  LoggedChanges& touch(LoggedChanges& changes) {
    if (std::ranges::find(touched_, &changes) == touched_.end()) touched_.emplace_back(&changes)->begin(commit_start_);
    return changes;
  }

  const std::multimap<ObjectId, LoggedChanges*>& by_leaf_;
  Cancellation& cancellation_;
  Lsn commit_start_ = 0;
  std::vector<LoggedChanges*> touched_;
};

}  // namespace

LoggedChanges::LoggedChanges(Workspace& workspace, const postgres::TableShape& shape, Resumption& resumption)
    : workspace_(workspace), shape_(shape), resumption_(resumption) {
  for (std::size_t column = 0; column < shape.columns.size(); ++column) all_columns_.push_back(column);
  for (const std::string& name : shape.key)
    key_columns_.push_back(std::ranges::find(shape.fields, name, &Field::name) - shape.fields.begin());
}

void LoggedChanges::give_up(const char* reason) {
  resumption_.reason_to_copy = reason;
  by_key_.reset();
  by_value_.reset();
}

void LoggedChanges::describe(ObjectId leaf, const postgres::LoggedTable& logged) {
  Layout layout{std::vector<std::optional<std::size_t>>(shape_.columns.size()),
                std::vector<bool>(shape_.columns.size())};
  std::size_t least_column = 0;
  for (std::size_t position = 0; position < logged.columns.size(); ++position) {
    const auto& [name, type, identifies] = logged.columns[position];
    const auto known = std::ranges::find(shape_.columns, name, &postgres::ServerColumn::name);
    if (known == shape_.columns.end()) {
      layout.fits = layout.fits && (shape_.is_narrowed || resumption_.dropped_columns.contains(name));
      continue;
    }
    const auto column = static_cast<std::size_t>(known - shape_.columns.begin());
    // Two new columns may have swapped their names. Only a partition has an order of its own.
    layout.fits = layout.fits && known->type == type && (shape_.is_partitioned || column >= least_column);
    least_column = column;
    layout.positions[column] = position;
    layout.identifies[column] = identifies;
  }
  for (const std::size_t column : all_columns_)
    layout.fits =
        layout.fits && (layout.positions[column] || resumption_.new_columns.contains(shape_.columns[column].name));
  layout.can_find_rows =
      shape_.is_followed_by_key
          ? std::ranges::all_of(key_columns_, [&](std::size_t column) { return layout.identifies[column]; })
          : logged.has_whole_old_rows;
  layouts_.insert_or_assign(leaf, std::move(layout));
}

/// Spools those columns of `row`. An unchanged value is taken from `old_row`, if that has it.
void LoggedChanges::spool(const Layout& layout, const LoggedRow& row, const LoggedRow& old_row,
                          const std::vector<std::size_t>& columns, ByteBuffer& out) const {
  out.clear();
  for (const std::size_t column : columns) {
    const std::optional<std::size_t>& position = layout.positions[column];
    postgres::LoggedValue value = position ? row.at(*position) : postgres::LoggedValue();
    if (value.kind == postgres::LoggedValue::Kind::unchanged && !old_row.empty() && layout.identifies[column])
      value = old_row.at(*position);
    spool_value(value, out);
  }
}

void LoggedChanges::change(ObjectId leaf, bool is_insert, const LoggedRow& old_row, const LoggedRow& new_row) {
  if (!is_following()) return;
  const Layout& layout = layouts_.at(leaf);
  if (!layout.fits) return give_up("the log has it with other columns");
  if (!is_insert && !layout.can_find_rows) return give_up("its replica identity was another for a while");
  if (resumption_.new_leaves.contains(leaf)) return give_up("a new partition has had rows");
  if (!new_row.empty()) spool(layout, new_row, old_row, all_columns_, row_);
  if (!shape_.is_followed_by_key) {
    if (!by_value_) by_value_.emplace(workspace_, MergeRule::sum);
    if (!new_row.empty() && has_unchanged_value(row_.view())) return give_up("the log lacks one of its values");
    if (!new_row.empty()) by_value_->add(row_.view(), 1);
    if (is_insert) return;
    spool(layout, old_row, {}, all_columns_, row_);
    if (has_unchanged_value(row_.view())) return give_up("the log lacks one of its values");
    return by_value_->add(row_.view(), -1);
  }
  if (!by_key_) by_key_.emplace(workspace_);
  spool(layout, new_row.empty() ? old_row : new_row, old_row, key_columns_, key_);
  if (has_unchanged_value(key_.view())) return give_up("the log lacks one of its keys");
  if (is_insert) return by_key_->insert(key_.view(), row_.view());
  if (new_row.empty()) return by_key_->erase(key_.view());
  if (old_row.empty()) return by_key_->update(key_.view(), key_.view(), row_.view());
  spool(layout, old_row, {}, key_columns_, old_key_);
  by_key_->update(old_key_.view(), key_.view(), row_.view());
  if (by_key_->is_overfull()) give_up("very many rows with large values changed their keys");
}

void LoggedChanges::truncate() {
  if (!is_following()) return;
  if (shape_.is_partitioned) return give_up("a partition was truncated");
  is_truncated_ = true;
  by_key_.reset();
  by_value_.reset();
}

void LoggedChanges::commit(Lsn commit_end) {
  if (commit_end == resumption_.place && !is_new_) resumption_.is_vouched_for = true;
  if (is_new_) last_change_ = commit_end;
}

void LoggedChanges::end() {
  if (!resumption_.is_vouched_for && resumption_.reason_to_copy.empty())
    give_up("the server's log is not the one that the lake has read");
  resumption_.place = std::max(resumption_.place, last_change_);
}

void LoggedChanges::write(SourceTable& table) {
  if (is_truncated_) table.truncate();
  if (by_key_) table.change([&](ChangeWriter& writer) { write_by_key(writer); });
  if (by_value_) table.change([&](ChangeWriter& writer) { write_by_value(writer); });
}

void LoggedChanges::write_by_key(ChangeWriter& writer) {
  const TableVersion& table = *writer.target().table;
  KeyedChange change(workspace_, writer);
  PartialPuts partial(workspace_, table);
  postgres::TextRows erased(table.schema->key_fields());
  postgres::TextRows put(table.schema->fields);
  by_key_->drain(
      [&](ByteView key) {
        set_spooled_values(key, erased);
        erased.end_row();
        if (erased.full()) change.erase(erased.take());
      },
      [&](ByteView home, ByteView row) {
        if (has_unchanged_value(row)) return partial.add(home, row);
        set_spooled_values(row, put);
        put.end_row();
        if (put.full()) change.put(put.take());
      });
  if (erased.size() != 0) change.erase(erased.take());
  if (put.size() != 0) change.put(put.take());
  partial.drain([&](DataChunk& rows) { change.put(rows); });
  change.finish();
}

void LoggedChanges::write_by_value(ChangeWriter& writer) {
  const Schema& schema = *writer.target().table->schema;
  const auto drain_into = [&](auto& change) {
    postgres::TextRows rows(schema.fields);
    std::vector<Weight> weights(chunk_rows);
    by_value_->drain([&](const Entry& entry) {
      weights[rows.size()] = entry.weight;
      set_spooled_values(entry.key, rows);
      rows.end_row();
      if (rows.full()) change.add(rows.take(), weights.data());
    });
    if (rows.size() != 0) change.add(rows.take(), weights.data());
  };
  if (schema.key_kind == KeyKind::primary) {
    KeyedChange change(workspace_, writer);
    drain_into(change);
    change.finish();
  } else {
    RowDifference difference(workspace_, writer);
    drain_into(difference);
    difference.finish(refuse_unknown_delete);
  }
}

void read_logged_changes(postgres::LogStream& stream, Lsn end, const std::multimap<ObjectId, LoggedChanges*>& by_leaf,
                         Cancellation& cancellation) {
  ChangeRouter router(by_leaf, cancellation);
  stream.read_until(end, router);
}

}  // namespace lakelet

#include "views/edits/edited_table.h"

#include "base/errors.h"
#include "columnar/row_decoder.h"
#include "editing/reindexing.h"
#include "table/added_columns.h"
#include "views/edits/row_matching.h"
#include "views/view_change.h"

namespace lakelet {
namespace {

/// Looks up the new values of old rows. It is quickest if their ids ascend.
class PartnerValues {
 public:
  PartnerValues(Workspace& scratch, const RowMatch& match, const Fields& wanted)
      : positions_(positions_of(ids_of(wanted), match.fields)),
        cursor_(scratch, match.values, MergeRule::sum),
        buffer_(types_of(match.fields)),
        values_(types_of(wanted)) {}

  /// Returns the wanted fields of `rows`, which end with their ids. The result is good until the next call.
  DataChunk& of(DataChunk& rows) {
    values_.Reset();
    for (const RowId id : std::span(row_ids_of(rows), rows.size())) {
      buffer_.add(find(id));
      if (buffer_.full()) flush();
    }
    if (buffer_.size() != 0) flush();
    return values_;
  }

 private:
  ByteView find(RowId id) {
    key_.clear();
    key_.append_big_endian(id);
    const auto is_found = [&] { return cursor_.valid() && cursor_.entry().key == key_.view(); };
    if (cursor_.valid()) cursor_.next();
    if (!is_found()) cursor_.scan(key_.view(), {});
    invariant(is_found(), "a row that stays has a partner");
    return cursor_.entry().value;
  }

  void flush() { values_.Append(BorrowedChunk(buffer_.decode(), positions_)); }

  std::vector<idx_t> positions_;
  IndexCursor cursor_;
  ByteBuffer key_;
  RowBuffer buffer_;
  OwnedChunk values_;
};

/// Each step is a change of its own, since a reader can skip a change only as a whole.
class TableEdit {
 public:
  TableEdit(Session& session, const TableVersion& fresh, ViewReport& report)
      : session_(session),
        workspace_(session.workspace()),
        scratch_(workspace_),
        fresh_(fresh),
        report_(report),
        columns_(match_columns(workspace_, *table(), fresh)),
        rows_(match_rows(scratch_, *table(), fresh, columns_)),
        is_indexed_again_(ids_of(columns_.schema.fields) != ids_of(table()->schema->fields)) {}

  void run() {
    delete_rows();
    for (const FieldIds& group : columns_.changed) patch_rows(table()->schema->select(group));
    change_columns();
    insert_rows();
    // A patched row counts as one of each, as an update does.
    report_.inserted += rows_.patched.size();
    report_.deleted += rows_.patched.size();
  }

 private:
  TablePtr table() const { return session_.snapshot().at(report_.name).table; }

  /// The target of the edits that come before the change of columns. They need not keep an index that it replaces.
  WriteTarget target_of_edits() const {
    WriteTarget target = session_.transaction().write_target(report_.name);
    if (!is_indexed_again_) return target;
    TableVersion unindexed = *target.table;
    Schema schema = *unindexed.schema;
    schema.key_kind = KeyKind::none;
    unindexed.schema = std::make_shared<const Schema>(std::move(schema));
    target.table = std::make_shared<const TableVersion>(std::move(unindexed));
    return target;
  }

  void delete_rows() {
    if (rows_.deleted.empty()) return;
    ChangeWriter writer(workspace_, target_of_edits());
    rows_.deleted.for_each(0, UINT64_MAX, [&](RowId id) { writer.erase(&id, 1); });
    apply_view_change(session_, writer.finish(), report_);
  }

  void patch_rows(const Fields& fields) {
    if (rows_.patched.empty()) return;
    ChangeWriter writer(workspace_, target_of_edits());
    PartnerValues partners(scratch_, rows_, fields);
    const ScanRequest request{.fields = fields, .only = &rows_.patched, .are_live = true};
    scan_table(workspace_, *writer.target().table, request, [&](DataChunk& old) {
      BorrowedChunk values(partners.of(old), fields.size());
      values.add(old.data.back());
      writer.patch_differences(fields, values, old);
    });
    session_.writable_transaction().add_change(report_.name, writer.finish());
  }

  void change_columns() {
    Change change;
    if (!rows_.added.empty()) {
      const auto make_lookup = [&]() -> ComputeColumns {
        const auto partners = std::make_shared<PartnerValues>(scratch_, rows_, rows_.added);
        return [partners](DataChunk& rows) -> DataChunk& { return partners->of(rows); };
      };
      const TablePtr before = table();
      write_added_columns(workspace_, before->fragments, before->edits, {rows_.added, {}, make_lookup}, change);
    }
    alter_view_table(session_, report_.name, columns_.schema, std::move(change));
  }

  void insert_rows() {
    if (rows_.inserted.empty()) return;
    ChangeWriter writer(workspace_, session_.transaction().write_target(report_.name));
    scan_table(workspace_, fresh_, {.fields = fresh_.schema->fields, .only = &rows_.inserted},
               [&](DataChunk& rows) { writer.insert(rows); });
    apply_view_change(session_, writer.finish(), report_);
  }

  Session& session_;
  Workspace& workspace_;
  ScratchWorkspace scratch_;
  const TableVersion& fresh_;
  ViewReport& report_;
  ColumnMatch columns_;
  RowMatch rows_;
  bool is_indexed_again_;
};

}  // namespace

void alter_view_table(Session& session, const std::string& name, Schema schema, Change change) {
  TableVersion table = *session.snapshot().at(name).table;
  schema.key_kind = KeyKind::row;
  if (same_columns(schema, *table.schema)) return;
  const bool keeps_fingerprints = ids_of(schema.fields) == ids_of(table.schema->fields);
  change.schema = std::make_shared<const Schema>(std::move(schema));
  if (!keeps_fingerprints) {
    apply_change(change, table);
    change.keys = reindex_rows(session.workspace(), table);
  }
  session.writable_transaction().add_change(name, std::move(change));
}

void restate_as_edit(Session& session, Writes before, ViewReport& report) {
  // The files that were written for it delete themselves once nothing refers to them.
  const TablePtr fresh = session.snapshot().at(report.name).table;
  session.writable_transaction().return_to(std::move(before));
  report.inserted = report.deleted = 0;
  TableEdit(session, *fresh, report).run();
}

void rewrite_view_table(Session& session, Schema schema, const std::function<void()>& fill, ViewReport& report) {
  PendingCommit& transaction = session.writable_transaction();
  const Writes before = transaction.writes();
  schema.key_kind = KeyKind::none;
  try {
    transaction.create_table(report.name, std::move(schema));
    fill();
    restate_as_edit(session, before, report);
  } catch (...) {
    // A refresh that meets damage tries again, and must not find the stand-in, or a key index that is half done.
    transaction.return_to(before);
    throw;
  }
}

}  // namespace lakelet

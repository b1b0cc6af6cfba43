#include "sources/versioned/source_table.h"

#include "editing/keyed_change.h"
#include "table/row_difference.h"

namespace lakelet {

SourceTable::SourceTable(Session& session, SourceReport& report) : session_(session), report_(report) {
  if (const Relation* relation = session.snapshot().find(report.name)) earlier_ = *relation;
}

void SourceTable::create(Fields columns, const std::vector<std::string>& key) {
  for (Field& column : columns) column.nullable = true;
  Schema schema = make_schema(report_.name, std::move(columns), key);
  if (schema.pk.empty()) schema.key_kind = KeyKind::row;
  if (earlier_) report_.deleted += earlier_->table->row_count;
  session_.writable_transaction().create_table(report_.name, std::move(schema));
}

void SourceTable::truncate() {
  const TablePtr table = session_.snapshot().at(report_.name).table;
  if (table->row_count == 0) return;
  report_.deleted += table->row_count;
  session_.writable_transaction().add_change(report_.name,
                                             replacement_by({.id = table->id, .schema = table->schema}, *table));
}

/// Returns the fields that this pull has added to the table; none if it replaced the table or all its fields.
FieldIds SourceTable::new_fields() const {
  const TableVersion& table = *session_.snapshot().at(report_.name).table;
  if (!earlier_ || earlier_->table->id != table.id) return {};
  FieldIds ids = ids_of(table.schema->fields);
  std::erase_if(ids, [&](FieldId id) { return earlier_->table->schema->find(id) != nullptr; });
  return ids.size() == table.schema->fields.size() ? FieldIds() : ids;
}

bool SourceTable::change_and_patch(const std::function<void(ChangeWriter&, ChangeWriter&)>& write) {
  PendingCommit& transaction = session_.writable_transaction();
  ChangeWriter writer(session_.workspace(), transaction.write_target(report_.name));
  ChangeWriter patches(session_.workspace(), writer.target());
  write(writer, patches);
  const ChangePtr change = transaction.write(writer);
  const ChangePtr filling = transaction.add_change(report_.name, patches.finish());
  const std::uint64_t new_or_patched = change->inserted() + change->patched + filling->patched;
  report_.inserted += new_or_patched;
  report_.deleted +=
      writer.target().table->row_count + new_or_patched - session_.snapshot().at(report_.name).table->row_count;
  return !change->empty() || !filling->empty();
}

bool SourceTable::change(const std::function<void(ChangeWriter&)>& write) {
  return change_and_patch([&](ChangeWriter& writer, ChangeWriter& /*patches*/) { write(writer); });
}

bool SourceTable::replace_rows(const ChunkFeed& rows) {
  const FieldIds added = new_fields();
  return change_and_patch([&](ChangeWriter& writer, ChangeWriter& patches) {
    const TableVersion& table = *writer.target().table;
    if (table.schema->key_kind == KeyKind::primary) {
      KeyedChange change(session_.workspace(), writer);
      if (!added.empty()) change.patch_separately(added, patches);
      rows([&](DataChunk& chunk) { change.put(chunk); });
      change.erase_others();
      change.finish();
    } else if (table.row_count == 0) {
      rows([&](DataChunk& chunk) { writer.insert(chunk); });
    } else {
      RowDifference difference(session_.workspace(), writer, patches, added);
      rows([&](DataChunk& chunk) { difference.add(chunk); });
      difference.replace_all();
      difference.finish();
    }
  });
}

void SourceTable::record(const Source& source) {
  const Source* old = earlier_ ? earlier_->source.get() : nullptr;
  if (old == nullptr || !session_.snapshot().at(report_.name).source ||
      std::tie(old->kind, old->settings, old->from_project, old->outside) !=
          std::tie(source.kind, source.settings, source.from_project, source.outside)) {
    session_.writable_transaction().set_source(report_.name, source);
  }
}

void refuse_unknown_delete(const std::string& row) {
  throw DeltaError(fmt::format("it deletes the row {}, which it never had", row),
                   "a delete gives all the values of a row that is there; a full refresh reads the source anew");
}

}  // namespace lakelet

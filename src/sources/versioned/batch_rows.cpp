#include "sources/versioned/batch_rows.h"

#include "columnar/column_matcher.h"
#include "editing/keyed_change.h"
#include "query/row_expressions.h"
#include "table/row_difference.h"

namespace lakelet {

BatchRows::BatchRows(Session& session, SourceBatch batch) : session_(session), batch_(std::move(batch)) {
  if (batch_.snapshot && (batch_.inserts || batch_.deletes || batch_.upserts || batch_.delete_keys)) {
    throw InvalidInputError("its batch has both a snapshot and changes", "give one or the other");
  }
}

bool BatchRows::has_streams() const {
  return batch_.snapshot || batch_.inserts || batch_.deletes || batch_.upserts || batch_.delete_keys;
}

ArrowReader* BatchRows::open(const LazyRows& rows, std::optional<ArrowReader>& reader) {
  if (rows && !reader) reader.emplace(session_.connection().context(), rows());
  return reader ? &*reader : nullptr;
}

std::optional<Fields> BatchRows::stated_columns() {
  ClientContext& context = session_.connection().context();
  if (const auto* columns = std::get_if<std::vector<Column>>(&batch_.schema)) {
    Fields fields = parse_columns(context, *columns);
    for (Field& field : fields) field.nullable = true;
    return fields;
  }
  if (const auto* rows = std::get_if<LazyRows>(&batch_.schema)) return ArrowReader(context, (*rows)()).fields();
  return std::nullopt;
}

std::vector<const ArrowReader*> BatchRows::readers() {
  std::vector<const ArrowReader*> readers{open(batch_.snapshot, snapshot_), open(batch_.inserts, inserts_),
                                          open(batch_.upserts, upserts_)};
  std::erase(readers, nullptr);
  return readers;
}

void BatchRows::read(ArrowReader* reader, const ChangeWriter& writer, const std::function<void(DataChunk&)>& visit) {
  if (reader == nullptr) return;
  const WriteTarget& target = writer.target();
  ColumnMatcher matcher(session_.connection().context(), reader->fields(), target.table->schema->fields, target.name);
  while (DataChunk* rows = reader->next()) {
    session_.workspace().cancellation.check();
    visit(matcher.match(*rows));
  }
}

void BatchRows::write_by_value(ChangeWriter& writer, ChangeWriter& patches, const FieldIds& new_fields) {
  for (ArrowReader* keyed : {open(batch_.upserts, upserts_), open(batch_.delete_keys, delete_keys_)}) {
    if (keyed == nullptr || keyed->next() == nullptr) continue;
    throw InvalidInputError("its batch has upserts or delete_keys, but it has no key", "add the source with a pk");
  }
  ArrowReader* rows = batch_.snapshot ? open(batch_.snapshot, snapshot_) : open(batch_.inserts, inserts_);
  if (!batch_.deletes && (!batch_.snapshot || writer.target().table->row_count == 0)) {
    read(rows, writer, [&](DataChunk& chunk) { writer.insert(chunk); });
    return;
  }
  RowDifference difference(session_.workspace(), writer, patches, batch_.snapshot ? new_fields : FieldIds());
  read(rows, writer, [&](DataChunk& chunk) { difference.add(chunk); });
  const std::vector<Weight> removals(chunk_rows, -1);
  read(open(batch_.deletes, deletes_), writer, [&](DataChunk& chunk) { difference.add(chunk, removals.data()); });
  if (batch_.snapshot) difference.replace_all();
  difference.finish([](const std::string& row) {
    throw DeltaError(fmt::format("it deletes the row {}, which it never had", row),
                     "a delete gives all the values of a row that is there; a full refresh reads the source anew");
  });
}

void BatchRows::write_by_key(ChangeWriter& writer, ChangeWriter& patches, const FieldIds& new_fields) {
  KeyedChange change(session_.workspace(), writer);
  if (!new_fields.empty()) change.patch_separately(new_fields, patches);
  const auto put = [&](DataChunk& rows) { change.put(rows); };
  read(open(batch_.snapshot, snapshot_), writer, put);
  if (batch_.snapshot) change.erase_others();
  for (const Weight weight : {1, -1}) {
    const std::vector<Weight> weights(chunk_rows, weight);
    read(weight > 0 ? open(batch_.inserts, inserts_) : open(batch_.deletes, deletes_), writer,
         [&](DataChunk& rows) { change.add(rows, weights.data()); });
  }
  read(open(batch_.upserts, upserts_), writer, put);
  if (ArrowReader* keys = open(batch_.delete_keys, delete_keys_)) change.erase_keys(*keys);
  change.finish();
}

BatchOutcome BatchRows::write(const std::string& name, bool is_whole, const FieldIds& new_fields) {
  PendingCommit& transaction = session_.writable_transaction();
  if (const TablePtr table = session_.snapshot().at(name).table;
      is_whole && !batch_.snapshot && table->row_count != 0) {
    transaction.add_change(name, replacement_by({.id = table->id, .schema = table->schema}, *table));
  }
  ChangeWriter writer(session_.workspace(), transaction.write_target(name));
  ChangeWriter patches(session_.workspace(), writer.target());
  if (writer.target().table->schema->key_kind == KeyKind::primary) {
    write_by_key(writer, patches, new_fields);
  } else {
    write_by_value(writer, patches, new_fields);
  }
  const ChangePtr change = transaction.write(writer);
  const ChangePtr filling = transaction.add_change(name, patches.finish());
  return {!change->empty() || !filling->empty(), change->inserted() + change->patched + filling->patched};
}

}  // namespace lakelet

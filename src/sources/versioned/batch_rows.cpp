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

void BatchRows::read(ArrowReader* reader, const std::string& name, const std::function<void(DataChunk&)>& visit) {
  if (reader == nullptr) return;
  ColumnMatcher matcher(session_.connection().context(), reader->fields(),
                        session_.snapshot().at(name).table->schema->fields, name);
  while (DataChunk* rows = reader->next()) {
    session_.workspace().cancellation.check();
    visit(matcher.match(*rows));
  }
}

void BatchRows::write_by_value(ChangeWriter& writer) {
  for (ArrowReader* keyed : {open(batch_.upserts, upserts_), open(batch_.delete_keys, delete_keys_)}) {
    if (keyed == nullptr || keyed->next() == nullptr) continue;
    throw InvalidInputError("its batch has upserts or delete_keys, but it has no key", "add the source with a pk");
  }
  const std::string& name = writer.target().name;
  if (!batch_.deletes) return read(open(batch_.inserts, inserts_), name, [&](DataChunk& rows) { writer.insert(rows); });
  RowDifference difference(session_.workspace(), writer);
  read(open(batch_.inserts, inserts_), name, [&](DataChunk& rows) { difference.add(rows); });
  const std::vector<Weight> removals(chunk_rows, -1);
  read(open(batch_.deletes, deletes_), name, [&](DataChunk& rows) { difference.add(rows, removals.data()); });
  difference.finish(refuse_unknown_delete);
}

void BatchRows::write_by_key(ChangeWriter& writer) {
  const std::string& name = writer.target().name;
  KeyedChange change(session_.workspace(), writer);
  for (const Weight weight : {1, -1}) {
    const std::vector<Weight> weights(chunk_rows, weight);
    read(weight > 0 ? open(batch_.inserts, inserts_) : open(batch_.deletes, deletes_), name,
         [&](DataChunk& rows) { change.add(rows, weights.data()); });
  }
  read(open(batch_.upserts, upserts_), name, [&](DataChunk& rows) { change.put(rows); });
  if (ArrowReader* keys = open(batch_.delete_keys, delete_keys_)) change.erase_keys(*keys);
  change.finish();
}

bool BatchRows::write(const std::string& name, SourceTable& table, bool is_whole) {
  if (batch_.snapshot)
    return table.replace_rows([&](const auto& visit) { read(open(batch_.snapshot, snapshot_), name, visit); });
  if (is_whole) table.truncate();
  return table.change([&](ChangeWriter& writer) {
    writer.target().table->schema->key_kind == KeyKind::primary ? write_by_key(writer) : write_by_value(writer);
  });
}

}  // namespace lakelet

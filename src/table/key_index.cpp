#include "table/key_index.h"

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "index/probes.h"

namespace lakelet {

std::string describe_key(const Schema& schema, ByteView key) {
  const Fields fields = schema.key_fields();
  const auto names = names_of(fields);
  const std::string columns = names.size() == 1 ? names[0] : fmt::format("({})", fmt::join(names, ", "));
  return columns + " = " + describe_row(key, types_of(fields));
}

void KeyWriter::add(DataChunk& rows, const Fields& fields, Weight weight) {
  if (schema_->key_kind == KeyKind::none) return;
  const bool by_row = schema_->key_kind == KeyKind::row;
  const RowEncoder encoder(rows, positions_of(by_row ? ids_of(schema_->fields) : schema_->pk, fields),
                           by_row ? Equality::exact : Equality::sql);
  const RowId* ids = row_ids_of(rows);
  ByteBuffer key;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    if (by_row) {
      const auto hash = fingerprint(key.view());
      key.assign({hash.data(), hash.size()});
    }
    key.append_big_endian(ids[row]);
    sorter_.add(key.view(), weight);
  }
}

std::optional<Bytes> find_repeated_key(Workspace& workspace, const Index& index, const RunPtr& added,
                                       const std::function<std::optional<ByteView>(ByteView entry)>& key_of) {
  RunCursor inserted(added, *workspace.runs, workspace.cache, workspace.cancellation);
  const auto inserted_key = [&] { return inserted.entry().weight > 0 ? key_of(inserted.entry().key) : std::nullopt; };
  Probes probes(workspace, ProbeKind::key);
  for (inserted.seek({}); inserted.valid() && probes.wants_more(); inserted.next()) {
    if (const std::optional<ByteView> key = inserted_key()) probes.add(*key);
  }
  probes.announce(index);
  IndexCursor entries(workspace, index, MergeRule::sum);
  for (inserted.seek({}); inserted.valid(); inserted.next()) {
    const std::optional<ByteView> key = inserted_key();
    if (!key) continue;
    entries.scan_key(*key);
    if (entries.valid()) entries.next();
    if (entries.valid()) return Bytes(*key);
  }
  return std::nullopt;
}

std::optional<std::string> find_duplicate_key(Workspace& workspace, const TableVersion& table, const RunPtr& added) {
  if (table.schema->key_kind != KeyKind::primary || !added) return std::nullopt;
  const std::optional<Bytes> key = find_repeated_key(workspace, table.keys, added, without_row_id);
  return key ? std::optional(describe_key(*table.schema, *key)) : std::nullopt;
}

std::optional<std::string> find_taken_key(Workspace& workspace, const TableVersion& table, const Index& added) {
  if (table.schema->key_kind != KeyKind::primary) return std::nullopt;
  IndexCursor inserted(workspace, added, MergeRule::sum);
  IndexCursor index(workspace, table.keys, MergeRule::sum);
  ByteBuffer previous;
  for (inserted.scan_all(); inserted.valid(); inserted.next()) {
    const ByteView key = without_row_id(inserted.entry().key);
    index.scan_key(key);
    if (index.valid() || key == previous.view()) return describe_key(*table.schema, key);
    previous.assign(key);
  }
  return std::nullopt;
}

void throw_duplicate_key(const std::string& key, const std::string& table_name) {
  throw ConstraintError(fmt::format("duplicate key {} in {}", key, table_name),
                        "a primary key is unique: remove one of the rows, or update the one that is there");
}

}  // namespace lakelet

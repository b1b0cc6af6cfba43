#include "steps/table_writes.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/column_matcher.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

void check_keys(const WriteTarget& target, DataChunk& rows) {
  const Schema& schema = *target.table->schema;
  const std::vector<idx_t> columns = positions_of(schema.pk, schema.fields);
  const auto has_null = [&](idx_t column) { return duckdb::VectorOperations::HasNull(rows.data[column], rows.size()); };
  if (std::ranges::none_of(columns, has_null)) return;
  const RowEncoder encoder(rows, columns, Equality::sql);
  ByteBuffer key;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    check_key_has_values(target.name, schema, key.view());
  }
}

/// Refuses a duplicate in a key that is recorded but not enforced. ChangeWriter checks an enforced key by itself.
void check_unique(Workspace& workspace, const Relation& relation, const Change& change) {
  Schema enforced = *relation.table->schema;
  if (std::exchange(enforced.key_kind, KeyKind::primary) != KeyKind::unchecked) return;
  TableVersion table = *relation.table;
  table.schema = std::make_shared<const Schema>(std::move(enforced));
  if (const std::optional<std::string> key = find_duplicate_key(workspace, table, change.keys)) {
    throw DeltaError(fmt::format("duplicate key {} in {}", *key, relation.name),
                     "leave that row out, or set fail_on_conflict to false");
  }
}

}  // namespace

TableWrite::TableWrite(Session& session, std::string name, Timestamp f, StepData data)
    : session_(session), name_(std::move(name)), f_(f), has_guessed_types_(data.has_guessed_types) {
  if (!data.rows) return;
  columns_ = rows_.emplace(session.user_connection().context(), std::move(data.rows)).fields();
}

bool TableWrite::prepare_table(OutputSpec wanted) {
  wanted.columns = columns_;
  wanted.has_guessed_types = has_guessed_types_;
  return prepare_output_table(session_, name_, wanted);
}

void TableWrite::read(const std::function<void(DataChunk&)>& visit, const Fields& more) {
  if (!rows_) return;
  Fields fields = schema().visible_fields();
  fields.insert(fields.end(), more.begin(), more.end());
  ColumnMatcher matcher(session_.user_connection().context(), rows_->fields(), std::move(fields), name_);
  while (DataChunk* rows = rows_->next()) {
    session_.workspace().cancellation.check();
    if (columns_.empty()) throw DeltaError(fmt::format("the rows for {} have no columns", name_), "give them some");
    DataChunk* matched = nullptr;
    try {
      matched = &matcher.match(*rows);
    } catch (const InvalidInputError& error) {
      throw DeltaError(error.what(), fmt::format("{}; or change the column's type: ALTER TABLE {} ALTER ... TYPE ...",
                                                 error.hint(), name_));
    }
    visit(*matched);
  }
}

Checksum TableWrite::insert(bool checks_key) {
  PendingCommit& transaction = session_.writable_transaction();
  ChangeWriter writer(session_.workspace(), transaction.write_target(name_));
  Vector stamp(duckdb::Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(f_.time_since_epoch().count())));
  Checksum effect = 0;
  read([&](DataChunk& rows) {
    if (checks_key) check_keys(writer.target(), rows);
    effect += sum_row_checksums(rows);
    BorrowedChunk stamped(rows, rows.ColumnCount());
    stamped.add(stamp);
    writer.insert(stamped);
  });
  const ChangePtr change = transaction.write(writer);
  if (checks_key) check_unique(session_.workspace(), session_.snapshot().at(name_), *change);
  return change->empty() ? 0 : effect | 1;
}

Checksum TableWrite::append(const AppendTableOptions& options) {
  if (!prepare_table({.kind = TableKind::append, .pk = options.pk, .checks_key = options.fail_on_conflict})) return 0;
  return insert(options.fail_on_conflict);
}

Checksum TableWrite::replace() {
  if (!prepare_table({.kind = TableKind::plain})) return 0;
  const TablePtr table = session_.snapshot().at(name_).table;
  if (table->row_count != 0) {
    session_.writable_transaction().add_change(name_,
                                               replacement_by({.id = table->id, .schema = table->schema}, *table));
  }
  return insert(schema().key_kind == KeyKind::primary) | (table->row_count != 0 ? 1 : 0);
}

Checksum TableWrite::write_by_key(const MergeTableOptions& options, const std::function<void(KeyedChange&)>& fill) {
  if (options.pk.empty()) {
    throw DeltaError(fmt::format("the write to {} has no pk", name_), "name the columns that tell its rows apart");
  }
  const TableOptions clustering{
      .cluster_by = options.cluster_by, .interleave = options.interleave, .cluster_bits = options.cluster_bits};
  if (!prepare_table({.kind = TableKind::merge, .pk = options.pk, .clustering = &clustering})) return 0;
  PendingCommit& transaction = session_.writable_transaction();
  ChangeWriter writer(session_.workspace(), transaction.write_target(name_));
  ByteBuffer stamp;
  encode_signed(f_.time_since_epoch().count(), stamp);
  KeyedChange change(session_.workspace(), writer, Bytes(stamp.view()));
  fill(change);
  const Checksum effect = change.finish();
  transaction.write(writer);
  return effect;
}

Checksum TableWrite::merge(const MergeTableOptions& options) {
  return write_by_key(options, [&](KeyedChange& change) {
    read([&](DataChunk& rows) { change.put(rows); });
    change.erase_others();
  });
}

Checksum TableWrite::apply_weights(const MergeTableOptions& options) {
  const auto is_weight = [](const Field& field) { return StringUtil::CIEquals(field.name, weight_field().name); };
  if (rows_ && std::erase_if(columns_, is_weight) == 0) {
    throw DeltaError(fmt::format("the zset for {} has no column _weight", name_),
                     "add it, with 1 to insert a row and -1 to remove one; or use upsert_table");
  }
  return write_by_key(options, [&](KeyedChange& change) {
    const auto add = [&](DataChunk& rows) {
      if (duckdb::VectorOperations::HasNull(rows.data.back(), rows.size())) {
        throw DeltaError(fmt::format("a row for {} has a _weight of NULL", name_), "give each row a whole number");
      }
      change.add(rows, flat_values<Weight>(rows.data.back(), rows.size()));
    };
    read(add, {weight_field()});
  });
}

Checksum TableWrite::upsert(const MergeTableOptions& options, ArrowStream delete_keys) {
  return write_by_key(options, [&](KeyedChange& change) {
    read([&](DataChunk& rows) { change.put(rows); });
    if (!delete_keys) return;
    ArrowReader keys(session_.user_connection().context(), std::move(delete_keys));
    change.erase_keys(keys);
  });
}

}  // namespace lakelet

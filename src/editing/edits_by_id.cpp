#include "editing/edits_by_id.h"

#include "columnar/column_matcher.h"
#include "columnar/row_encoder.h"
#include "editing/column_growth.h"
#include "editing/row_edits.h"
#include "query/definitions.h"
#include "table/added_columns.h"

namespace lakelet {
namespace {

void check_live(Workspace& workspace, const Relation& table, const RowIdSet& ids) {
  const RowIdSet missing = ids - live_among(workspace, *table.table, ids);
  if (missing.empty()) return;
  throw InvalidInputError(fmt::format("{} has no row with the id {}", table.name, missing.least()),
                          "take the ids from a scan of this version with row_ids");
}

[[noreturn]] void throw_repeated(RowId id) {
  throw InvalidInputError(fmt::format("the row with the id {} is given twice", id), "give each row once");
}

using RowsVisitor = std::function<void(const Fields&, DataChunk&)>;

/// Calls `visit` once for each set of columns that some rows have. `rows` are `given`, matched to `fields` and the ids.
void for_each_set_of_columns(const Absences& absences, DataChunk& given, const Fields& fields, DataChunk& rows,
                             const RowsVisitor& visit) {
  std::vector<const bool*> absent;
  for (const Field& field : fields) absent.push_back(absences.of(given, field.name));
  std::map<std::vector<idx_t>, std::vector<duckdb::sel_t>> rows_by_columns;
  for (duckdb::sel_t row = 0; row < rows.size(); ++row) {
    std::vector<idx_t> columns;
    for (idx_t column = 0; column < fields.size(); ++column) {
      if (absent[column] == nullptr || !absent[column][row]) columns.push_back(column);
    }
    rows_by_columns[columns].push_back(row);
  }
  for (auto& [columns, numbers] : rows_by_columns) {
    Fields present;
    for (const idx_t column : columns) present.push_back(fields[column]);
    BorrowedChunk some(rows, columns);
    some.add(rows.data.back());
    some.Slice(SelectionVector(numbers.data()), numbers.size());
    visit(present, some);
  }
}

/// Calls `visit(fields, rows)` with those of `allowed` that the source has, and then the ids, which are of live rows.
void for_each_chunk_by_id(Session& session, const Relation& table, const Schema& allowed, RowSource& source,
                          const RowsVisitor& visit) {
  Fields fields;
  for (const Field& given : source.fields()) {
    if (!StringUtil::CIEquals(given.name, row_id_field().name) && !is_absence_field(given))
      fields.push_back(allowed.named(given.name, table.name));
  }
  const Absences absences(source.fields());
  if (Schema{source.fields()}.find(row_id_field().name) == nullptr || fields.empty()) {
    throw InvalidInputError("the data needs the column _row_id and at least one other",
                            "scan with row_ids to get the ids");
  }
  ColumnMatcher matcher(session.user_connection().context(), source.fields(), with_row_id(fields), table.name);
  while (DataChunk* given = source.next()) {
    session.workspace().cancellation.check();
    DataChunk& rows = matcher.match(*given);
    RowIdSet ids;
    ids.add_all({row_ids_of(rows), rows.size()});
    if (!FlatVector::Validity(rows.data.back()).CheckAllValid(rows.size())) {
      throw InvalidInputError("the data has NULL in column _row_id", "give each row its id");
    }
    check_live(session.workspace(), table, ids);
    absences.position() ? for_each_set_of_columns(absences, *given, fields, rows, visit) : visit(fields, rows);
  }
}

}  // namespace

RowWriter::RowWriter(Session& session, std::string name) : session_(session), name_(std::move(name)) {
  user_write_target(session, name_);
}

void RowWriter::settle_columns(const Fields& data) {
  ColumnGrowth growth(session_, name_, Growth::settle);
  for (const Field& given : data) growth.make_room_for(given);
  if (!growth.changes_table()) return;
  // The rows so far were written for the old columns, and must be in the table when those change.
  finish();
  resolve_open_types(session_, name_, data);
}

void RowWriter::append(RowSource& rows) {
  settle_columns(rows.fields());
  if (!appended_) appended_.emplace(session_.workspace(), user_write_target(session_, name_));
  insert_rows(session_, *appended_, rows);
  whole_rows_ = appended_->inserted();
}

void RowWriter::patch(RowSource& rows) {
  finish();
  settle_columns(rows.fields());
  ChangeWriter writer(session_.workspace(), user_write_target(session_, name_));
  const Relation& table = session_.snapshot().at(name_);
  RowIdSet seen;
  for_each_chunk_by_id(session_, table, *table.table->schema, rows, [&](const Fields& fields, DataChunk& chunk) {
    for (const RowId id : std::span(row_ids_of(chunk), chunk.size())) {
      if (!seen.add(id)) throw_repeated(id);
    }
    writer.patch(fields, chunk);
  });
  session_.writable_transaction().write(writer);
}

void RowWriter::erase(std::span<const RowId> ids) {
  finish();
  RowIdSet set;
  set.add_all(ids);
  check_live(session_.workspace(), session_.snapshot().at(name_), set);
  ChangeWriter writer(session_.workspace(), user_write_target(session_, name_));
  writer.erase(ids.data(), ids.size());
  session_.writable_transaction().write(writer);
}

void RowWriter::finish() {
  is_finishing_ = true;
  if (appended_) session_.writable_transaction().write(*appended_);
  appended_.reset();
  whole_rows_ = 0;
  is_finishing_ = false;
}

ColumnFiller::ColumnFiller(Session& session, const std::string& name, const Fields& columns)
    : session_(session),
      table_(session.snapshot().at(name)),
      editor_(session, name),
      scratch_(session.workspace()),
      values_(scratch_, MergeRule::latest) {
  if (columns.empty()) throw InvalidInputError("the schema has no column", "name the columns to be written");
  for (const Field& column : columns) {
    const Field* known = table_.table->schema->find(column.name);
    if (!column.nullable || (known != nullptr && (!known->nullable || known->type != column.type))) {
      throw InvalidInputError(known != nullptr ? fmt::format("{} already has a column {}, which is not a nullable {}",
                                                             name, known->name, column.type.ToString())
                                               : fmt::format("the new column {} is NOT NULL", column.name),
                              "a column writer fills nullable columns: new ones, or those of the same type");
    }
    fields_.push_back(known != nullptr ? *known : editor_.add(column));
    are_new_ = are_new_ && known == nullptr;
  }
}

void ColumnFiller::write(RowSource& rows) {
  ByteBuffer key;
  ByteBuffer value;
  for_each_chunk_by_id(session_, {"the column writer of " + table_.name, table_.table}, {fields_}, rows,
                       [&](const Fields& fields, DataChunk& chunk) {
                         is_writing_ = true;
                         const RowEncoder encoder(chunk, fields.size(), Equality::exact);
                         const RowId* ids = row_ids_of(chunk);
                         for (idx_t column = 0; column < fields.size(); ++column) {
                           RowIdSet& written = written_[fields[column].id];
                           for (idx_t row = 0; row < chunk.size(); ++row) {
                             if (!written.add(ids[row])) throw_repeated(ids[row]);
                             write_edit_key(fields[column].id, ids[row], key);
                             value.clear();
                             encoder.column(column).encode(row, value);
                             values_.add({key.view(), value.view(), 1});
                           }
                         }
                       });
  is_writing_ = false;
}

void ColumnFiller::write_files(const Index& values, const RowIdSet& rows) {
  Fragments fragments = table_.table->fragments;
  std::erase_if(fragments, [&](const FragmentPtr& one) { return !rows.intersects(stored_row_ids(scratch_, {one})); });
  const auto make_copy = [&] {
    return [&, columns = std::make_shared<DataChunk>()](DataChunk& chunk) -> DataChunk& {
      columns->data.clear();
      for (idx_t i = 0; i < fields_.size(); ++i) columns->data.emplace_back(chunk.data[i]);
      columns->SetCardinality(chunk.size());
      return *columns;
    };
  };
  // No file has those fields yet, so a scan with the values as its only edits gives just them.
  Change change;
  write_added_columns(scratch_, fragments, values, {fields_, fields_, make_copy}, change);
  editor_.finish(std::move(change));
}

void ColumnFiller::write_patches(const Index& values, const RowIdSet& rows) {
  editor_.finish();
  ChangeWriter writer(session_.workspace(), user_write_target(session_, table_.name));
  const TableVersion& table = *writer.target().table;
  EditIndex new_values(scratch_, values);
  TableScan scan(session_.workspace(), table.fragments, table.edits, {.fields = fields_, .only = &rows});
  while (const std::unique_ptr<TableScan::Part> part = scan.next_part()) {
    EditOverlay overlay(new_values, fields_, part->span());
    while (DataChunk* old = part->next()) {
      BorrowedChunk patches(*old, old->ColumnCount());
      overlay.apply(patches);
      writer.patch_differences(fields_, patches, *old);
    }
  }
  session_.writable_transaction().write(writer);
}

void ColumnFiller::finish() {
  const Index values{values_.write_run()};
  RowIdSet rows;
  for (const auto& [field, ids] : written_) rows.add_all(ids);
  // A file has a value for every row of its fragment, so patches cost less for a few.
  if (are_new_ && rows.size() * 16 > table_.table->row_count) {
    write_files(values, rows);
  } else {
    write_patches(values, rows);
  }
}

}  // namespace lakelet

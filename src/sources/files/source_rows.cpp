#include "sources/files/source_rows.h"

#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>

#include "columnar/column_matcher.h"
#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "sources/files/upsert_winners.h"
#include "table/row_difference.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

class SourceRowWriter {
 public:
  SourceRowWriter(const ReadingContext& context, WriteTarget target, RowUpdate update)
      : context_(context),
        workspace_(context.workspace),
        update_(std::move(update)),
        table_(target.table),
        writer_(workspace_, target),
        patches_(workspace_, std::move(target)),
        replaced_(rows_of_files(workspace_, *table_, update_.replaced)) {}

  ChangePtr write(PendingCommit& transaction) {
    ChangePtr change = write_rows(transaction);
    // The patches can follow that change, since they edit other rows and take no row ids.
    transaction.add_change(context_.settings.name, patches_.finish());
    return change;
  }

 private:
  ChangePtr write_rows(PendingCommit& transaction) {
    const FileMode mode = context_.settings.mode;
    if (mode == FileMode::upsert) {
      while (const std::optional<std::string> name = write_winners()) read_files_before(*name);
      return transaction.write(writer_);
    }
    write_files();
    try {
      return transaction.write(writer_);
    } catch (const InvalidInputError&) {
      if (!table_->schema->pk.empty()) locate_duplicate_key();
      throw;
    }
  }

  /// Outside the mode "union", a row that only moves to another file is no change to views that do not read `_file`.
  FieldIds patched_fields() const {
    FieldIds ids = update_.unfilled;
    if (context_.settings.mode != FileMode::all) ids.push_back(file_field(*table_->schema).id);
    return ids;
  }

  void write_files() {
    RowDifference difference(workspace_, writer_, patches_, patched_fields());
    for_stored_rows(replaced_, [&](DataChunk& rows) { difference.replace(rows); });
    for_carried_rows([&](DataChunk& rows) { writer_.insert(rows); });
    for (ComparedFile* file : update_.files) {
      const bool is_stored = context_.settings.mode == FileMode::latest || update_.replaced.contains(file->file.name);
      // Rows that can equal no stored one skip the sort.
      const bool is_compared = is_stored && !replaced_.empty();
      read(*file, [&](DataChunk& rows, auto /*lines*/) { is_compared ? difference.add(rows) : writer_.insert(rows); });
    }
    difference.finish();
  }

  /// Writes each key's winning row. Or it writes nothing, and returns a name before which all files must be read first.
  std::optional<std::string> write_winners() {
    UpsertWinners winners(context_, *table_, update_);
    for_carried_rows([&](DataChunk& rows) { winners.add(rows); });
    for (ComparedFile* file : update_.files)
      read(*file, [&](DataChunk& rows, auto lines) { winners.add(rows, lines); });
    RowIdSet rivals = replaced_;
    winners.find_stored_rows(rivals);
    RowDifference difference(workspace_, writer_, patches_, patched_fields());
    for_stored_rows(rivals, [&](DataChunk& rows) {
      winners.add_stored(rows);
      difference.replace(rows);
    });
    std::optional<std::string> name =
        winners.decide([&](DataChunk& rows) { rivals.empty() ? writer_.insert(rows) : difference.add(rows); });
    if (!name) difference.finish();
    return name;
  }

  void read_files_before(const std::string& name) {
    const auto is_before = [&](const ComparedFile* one) { return one->file.name < name; };
    for (ComparedFile* file : update_.unread) {
      if (!is_before(file)) break;
      update_.files.push_back(file);
      update_.replaced.insert(file->file.name);
    }
    std::erase_if(update_.unread, is_before);
    replaced_ = rows_of_files(workspace_, *table_, update_.replaced);
  }

  void for_stored_rows(const RowIdSet& ids, const std::function<void(DataChunk&)>& visit) const {
    if (!ids.empty()) scan_table(workspace_, *table_, {.fields = table_->schema->fields, .only = &ids}, visit);
  }

  void read(ComparedFile& file, const RowVisitor& visit) const {
    read_unchanged(file.file, file.content, workspace_.cancellation,
                   [&] { read_file(context_, file.file, table_->schema->visible_fields(), visit); });
  }

  void for_carried_rows(const std::function<void(DataChunk&)>& visit) const {
    if (update_.carried.empty()) return;
    const TableVersion& earlier = *update_.earlier_table;
    const RowIdSet ids = rows_of_files(workspace_, earlier, update_.carried);
    ColumnMatcher matcher(workspace_.context, earlier.schema->fields, table_->schema->fields, context_.settings.name);
    scan_table(workspace_, earlier, {.fields = earlier.schema->fields, .only = &ids},
               [&](DataChunk& rows) { visit(matcher.match(rows)); });
  }

  // The key index knows rows only by id, so the places are found by going through the rows once more.
  void locate_duplicate_key() const {
    const Schema& schema = *table_->schema;
    Sorter places(workspace_, MergeRule::latest);
    std::uint64_t rows_seen = 0;
    const auto add = [&](DataChunk& rows, const std::function<std::string(idx_t)>& place_of) {
      const RowEncoder encoder(rows, positions_of(schema.pk, schema.fields), Equality::sql);
      ByteBuffer key;
      for (idx_t row = 0; row < rows.size(); ++row) {
        key.clear();
        encoder.encode(row, key);
        key.append_big_endian(rows_seen++);
        places.add({key.view(), place_of(row), 1});
      }
    };
    const auto add_stored = [&](DataChunk& rows) {
      add(rows, [&](idx_t row) { return rows.GetValue(schema.fields.size() - 1, row).ToString(); });
    };
    scan_table(workspace_, *table_, {.fields = schema.fields, .except = &replaced_}, add_stored);
    for_carried_rows(add_stored);
    for (ComparedFile* file : update_.files) {
      read(*file,
           [&](DataChunk& rows, auto lines) { add(rows, [&](idx_t row) { return file->file.place(lines[row]); }); });
    }

    Bytes last_key;
    std::string last_place;
    places.drain([&](const Entry& entry) {
      if (without_row_id(entry.key) == last_key) {
        throw InvalidInputError(fmt::format("{}: duplicate key {} in {}, also in {}", entry.value,
                                            describe_key(schema, last_key), context_.settings.name, last_place),
                                "remove one of the rows, or " + context_.settings.advice({{"pk"}}));
      }
      last_key = without_row_id(entry.key);
      last_place = entry.value;
    });
  }

  const ReadingContext& context_;
  Workspace& workspace_;
  RowUpdate update_;
  TablePtr table_;
  ChangeWriter writer_;
  ChangeWriter patches_;
  RowIdSet replaced_;
};

}  // namespace

RowIdSet rows_of_files(Workspace& workspace, const TableVersion& table, const FileNames& names) {
  RowIdSet ids;
  if (names.empty()) return ids;
  duckdb::ConjunctionAndFilter range;
  range.child_filters.push_back(
      make_uniq<duckdb::ConstantFilter>(ExpressionType::COMPARE_GREATERTHANOREQUALTO, duckdb::Value(*names.begin())));
  range.child_filters.push_back(
      make_uniq<duckdb::ConstantFilter>(ExpressionType::COMPARE_LESSTHANOREQUALTO, duckdb::Value(*names.rbegin())));
  std::string current;
  bool wanted = false;
  scan_table(workspace, table, {.fields = {file_field(*table.schema)}, .filters = {{0, &range}}}, [&](DataChunk& rows) {
    const auto* files = flat_values<string_t>(rows.data[0], rows.size());
    const RowId* row_ids = row_ids_of(rows);
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (const ByteView file(files[row].GetData(), files[row].GetSize()); file != current) {
        current = file;
        wanted = names.contains(current);
      }
      if (wanted) ids.add(row_ids[row]);
    }
  });
  return ids;
}

ChangePtr write_source_rows(const ReadingContext& context, PendingCommit& transaction, const RowUpdate& update) {
  return SourceRowWriter(context, transaction.write_target(context.settings.name), update).write(transaction);
}

}  // namespace lakelet

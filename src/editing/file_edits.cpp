#include "editing/file_edits.h"

#include <duckdb/common/type_visitor.hpp>
#include <filesystem>

#include "columnar/casts/widening.h"
#include "columnar/column_matcher.h"
#include "columnar/parquet/parquet_input.h"
#include "columnar/parquet/parquet_types.h"
#include "editing/row_edits.h"
#include "query/definitions.h"
#include "store/file.h"
#include "table/change_plan.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

std::shared_ptr<const File> open_file(const std::string& path) {
  if (std::error_code ignored;
      path.find('\0') != std::string::npos || !std::filesystem::is_regular_file(path, ignored)) {
    throw NotFoundError(path + ": there is no such file", "give the path of each Parquet file");
  }
  return std::make_shared<const File>(File::open(path).value());
}

CheckedFile copy_into_lake(Workspace& workspace, const File& file) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  const std::uint64_t size_bytes = file.size_bytes();
  Bytes piece;
  CheckedFileWriter writer(workspace.staging, workspace.staging.create_object(".parquet"));
  for (std::uint64_t offset = 0; offset < size_bytes; offset += piece.size()) {
    workspace.cancellation.check();
    piece.resize(std::min(piece_bytes, size_bytes - offset));
    file.read(offset, piece.size(), piece.data());
    writer.append(piece);
  }
  return writer.finish();
}

bool always_fits(const LogicalType& type, const LogicalType& target) {
  return type == target || type.id() == LogicalTypeId::SQLNULL || can_widen(type, target);
}

/// A file's bytes serve as a fragment only if scans read them exactly, and if the table's types are settled.
bool can_adopt(const ParquetInput& input, const Schema& schema) {
  const auto is_open = [&](const ParquetColumn& column) {
    const Field* field = schema.find(column.name);
    const bool has_null_part =
        column.type.IsNested() && duckdb::TypeVisitor::Contains(column.type, LogicalTypeId::SQLNULL);
    return has_null_part || (field != nullptr && !field->inference.untyped.empty());
  };
  return input.agrees_with_duckdb() && std::ranges::none_of(input.columns(), is_open);
}

/// A file's rows, without the row ids that it has if it was another table's.
class FileRows final : public RowSource {
 public:
  explicit FileRows(ParquetInput& input) : input_(input) {
    std::vector<idx_t> columns;
    const Fields all = input.fields();
    for (idx_t i = 0; i < all.size(); ++i) {
      if (all[i].name == row_id_field().name) continue;
      columns.push_back(i);
      fields_.push_back(all[i]);
    }
    input.start(std::move(columns));
  }

  const Fields& fields() const override { return fields_; }
  DataChunk* next() override {
    DataChunk* stored = input_.next();
    return stored != nullptr ? &rows_.emplace(*stored, fields_.size()) : nullptr;
  }

 private:
  ParquetInput& input_;
  Fields fields_;
  std::optional<BorrowedChunk> rows_;
};

FieldIds match_columns(const Fields& columns, const WriteTarget& target) {
  const Schema& schema = *target.table->schema;
  FieldIds ids;
  for (const Field& column : columns) {
    if (column.name == row_id_field().name) {
      ids.push_back(0);  // It was another table's file.
      continue;
    }
    const Field& field = schema.named(column.name, target.name);
    if (!always_fits(column.type, field.type) && column.type != parquet_type(field.type)) {
      throw InvalidInputError(fmt::format("its column {} is a {}, but that of {} is a {}", column.name,
                                          column.type.ToString(), target.name, field.type.ToString()),
                              "write it with the table's types, or append its rows, which casts them");
    }
    ids.push_back(field.id);
  }
  for (const Field& field : schema.fields) {
    if (contains(ids, field.id) || field.default_sql.empty()) continue;
    throw InvalidInputError(fmt::format("it lacks the column {}, which has a default", field.name),
                            "append its rows, which fills that in");
  }
  return ids;
}

/// Parquet has no type of its own for an ENUM, an ARRAY or a TIMESTAMP_MS, so there it depends on the values.
void check_values_fit(Workspace& workspace, const WriteTarget& target, Fragment fragment, Fields columns) {
  const Schema& schema = *target.table->schema;
  std::erase_if(columns,
                [&](const Field& one) { return one.id == 0 || always_fits(one.type, schema.field(one.id).type); });
  if (columns.empty()) return;
  fragment.last_row_id = fragment.rows - 1;
  ColumnMatcher matcher(workspace.context, columns, schema.select(ids_of(columns)), target.name);
  TableScan(workspace, {std::make_shared<const Fragment>(std::move(fragment))}, {}, {.fields = columns})
      .for_each([&](DataChunk& rows) { matcher.match(rows); });
}

void adopt(Workspace& workspace, ChangeWriter& writer, const File& file, ParquetInput& input) {
  Fields columns = input.fields();
  const FieldIds ids = match_columns(columns, writer.target());
  if (input.rows() == 0) return;
  input.check();
  Fragment fragment;
  fragment.format = FragmentFormat::parquet;
  fragment.file = copy_into_lake(workspace, file);
  fragment.rows = input.rows();
  fragment.adopted.resize(input.stored_column_count());
  for (idx_t i = 0; i < columns.size(); ++i) columns[i].id = fragment.adopted[input.stored_position(i)] = ids[i];
  const Fields& fields = writer.target().table->schema->fields;
  const auto is_same = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
  if (std::ranges::equal(columns, fields, is_same)) fragment.written_fields = fingerprint_of(fields);
  try {
    check_values_fit(workspace, writer.target(), fragment, columns);
    writer.adopt(std::move(fragment));
  } catch (const LakeletError&) {
    throw;
  } catch (const std::exception&) {
    // A scan does not say what is wrong with a file, and its reader does.
    for (input.start(); input.next() != nullptr;) workspace.cancellation.check();
    throw;
  }
}

}  // namespace

void append_files(Session& session, const std::string& name, const std::vector<std::string>& paths) {
  std::optional<ChangeWriter> writer(std::in_place, session.workspace(), user_write_target(session, name));
  for (const std::string& path : paths) {
    const std::shared_ptr<const File> file = open_file(path);
    try {
      ParquetInput input(session.workspace().context, file, {.name = path});
      const Schema& schema = *writer->target().table->schema;
      input.fit_types_to(schema.fields);
      if (can_adopt(input, schema)) {
        adopt(session.workspace(), *writer, *file, input);
        continue;
      }
      session.writable_transaction().write(*writer);
      FileRows rows(input);
      append_rows(session, name, rows);
      writer.emplace(session.workspace(), user_write_target(session, name));
    } catch (LakeletError& error) {
      if (!std::string_view(error.what()).starts_with(path)) error.locate(path);
      throw;
    }
  }
  session.writable_transaction().write(*writer);
}

void delete_files(Session& session, const std::string& name, const std::vector<std::string>& paths) {
  Workspace& workspace = session.workspace();
  ChangeWriter writer(workspace, user_write_target(session, name));
  const TableVersion& table = *writer.target().table;
  std::map<std::string, FragmentPtr> by_path;
  for (const FragmentPtr& fragment : table.fragments)
    by_path.emplace(fragment_path(workspace.staging.store(), *fragment), fragment);
  Fragments dropped;
  for (const std::string& path : paths) {
    const auto found = by_path.find(path);
    if (found == by_path.end()) {
      throw NotFoundError(fmt::format("{} is not a data file of {}", path, writer.target().name),
                          "give a path as files() lists it for this version");
    }
    dropped.push_back(found->second);
  }
  live_among(workspace, table, stored_row_ids(workspace, dropped)).for_each(0, UINT64_MAX, [&](RowId id) {
    writer.erase(&id, 1);
  });
  Change change = writer.finish();
  for (const FragmentPtr& fragment : dropped) change.dropped.push_back(fragment->id());
  session.writable_transaction().add_change(name, std::move(change));
}

}  // namespace lakelet

#include "editing/file_edits.h"

#include <filesystem>

#include "columnar/column_matcher.h"
#include "columnar/parquet_file.h"
#include "columnar/parquet_types.h"
#include "columnar/widening.h"
#include "query/definitions.h"
#include "store/file.h"
#include "table/change_plan.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

CheckedFile copy_into_lake(Workspace& workspace, const std::string& path) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  constexpr ByteView magic = "PAR1";
  if (std::error_code ignored;
      path.find('\0') != std::string::npos || !std::filesystem::is_regular_file(path, ignored)) {
    throw NotFoundError("there is no such file", "give the path of each Parquet file");
  }
  const File file = File::open(path).value();
  const std::uint64_t size_bytes = file.size_bytes();
  Bytes piece(std::min<std::uint64_t>(magic.size(), size_bytes), '\0');
  file.read(size_bytes - piece.size(), piece.size(), piece.data());
  if (piece != magic) throw InvalidInputError("it is not a Parquet file, or is cut short", "give a complete one");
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

void adopt(Workspace& workspace, ChangeWriter& writer, const std::string& path) {
  Fragment fragment;
  fragment.format = FragmentFormat::parquet;
  fragment.file = copy_into_lake(workspace, path);
  Fields columns = parquet_columns(workspace, fragment.file);
  fragment.adopted = match_columns(columns, writer.target());
  for (idx_t i = 0; i < columns.size(); ++i) columns[i].id = fragment.adopted[i];
  const Fields& fields = writer.target().table->schema->fields;
  const auto is_same = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
  if (std::ranges::equal(columns, fields, is_same)) fragment.written_fields = fingerprint_of(fields);
  fragment.rows = open_parquet(workspace, fragment.file)->row_group_starts().back();
  if (fragment.rows == 0) return;
  check_values_fit(workspace, writer.target(), fragment, columns);
  writer.adopt(std::move(fragment));
}

}  // namespace

void append_files(Session& session, const std::string& name, const std::vector<std::string>& paths) {
  ChangeWriter writer(session.workspace(), user_write_target(session, name));
  for (const std::string& path : paths) {
    try {
      adopt(session.workspace(), writer, path);
    } catch (LakeletError& error) {
      error.locate(path);
      throw;
    } catch (const std::exception& error) {
      throw InvalidInputError(
          fmt::format("{} cannot be read as Parquet: {}", path, duckdb::ErrorData(error).RawMessage()),
          "write it again");
    }
  }
  session.writable_transaction().write(writer);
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

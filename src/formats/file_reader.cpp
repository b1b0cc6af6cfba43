#include "formats/file_reader.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "formats/format_reader.h"
#include "formats/values/cell_writer.h"
#include "formats/values/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

std::unique_ptr<FormatReader> open_reader(const ReadingContext& context, const SourceFile& file) {
  switch (file.format) {
    case FileFormat::parquet:
      return open_parquet_reader(context, file);
    case FileFormat::json:
      return open_json_reader(context, file);
    case FileFormat::csv:
    case FileFormat::xlsx:
      break;
  }
  return open_grid_reader(context, file);
}

bool has_value(const ReadingContext& context, const std::string& partition) {
  return !partition.empty() && !context.spelling.is_null(partition);
}

/// Whether a folder such as month=01 or order_day=07 has its leading zero only so that the folders sort. A longer
/// value, as in day=01022024, is a code.
bool is_padded_calendar_part(const std::string& name, ByteView text) {
  const ByteView word = ByteView(name).substr(name.find_last_of("_- ") + 1);
  std::size_t most_digits = 0;
  if (is_any_word(word, {"month", "hour", "minute", "yy", "mm", "dd", "hh"})) most_digits = 2;
  if (is_any_word(word, {"day"})) most_digits = 3;
  if (is_any_word(word, {"year", "yyyy"})) most_digits = 4;
  return text.size() <= most_digits && std::ranges::all_of(text, is_digit);
}

void fill_partitions(const ReadingContext& context, const SourceFile& file, const Fields& columns, DataChunk& rows) {
  const CellWriter writer(context.workspace.context, context.spelling);
  // If two folders name the same column, the outer one wins.
  for (const auto& [name, text] : file.partitions | std::views::reverse) {
    const auto column = std::ranges::find_if(columns, [&](const Field& field) { return same_name(field.name, name); });
    if (column == columns.end() || !has_value(context, text)) continue;
    if (context.own_partition_columns[file.name].contains(name)) continue;
    Vector& values = rows.data[static_cast<idx_t>(column - columns.begin())];
    Vector value(column->type, 1);
    if (!writer.write(text, {}, value, 0))
      throw_type_mismatch(context.settings, file.name, text, column->name, column->type);
    values.Reference(value.GetValue(0));
  }
}

void check_key(const FileSettings& settings, const SourceFile& file, const Fields& columns, DataChunk& rows,
               std::span<const std::uint64_t> lines) {
  for (idx_t i = 0; i < columns.size(); ++i) {
    if (columns[i].nullable || !duckdb::VectorOperations::HasNull(rows.data[i], rows.size())) continue;
    idx_t row = 0;
    while (!rows.GetValue(i, row).IsNull()) ++row;
    const bool is_key =
        std::ranges::any_of(settings.pk, [&](const auto& name) { return same_name(name, columns[i].name); });
    throw InvalidInputError(fmt::format("{}: column {} is NULL, and is {} {}", file.place(lines[row]), columns[i].name,
                                        is_key ? "part of the primary key of" : "NOT NULL in", settings.name),
                            "give every row a value there" + (is_key ? ", or " + settings.advice({{"pk"}}) : ""));
  }
}

}  // namespace

bool ReadingContext::is_text(const std::string& column) const {
  for (const auto& [name, type] : settings.reading.types) {
    if (same_name(name, column)) return is_any_word(type, {"varchar", "text", "string"});
  }
  const auto known = known_columns.find(column);
  return known != known_columns.end() && known->second;
}

Shape survey_file(const ReadingContext& context, const SourceFile& file, Notices& notices) {
  if (file.stamp.size_bytes == 0) return {};
  Shape row = open_reader(context, file)->survey(notices);
  std::set<std::string>& own_columns = context.own_partition_columns[file.name] = {};
  if (row.members.empty()) return row;
  for (const std::string& name : file.partitions | std::views::keys) {
    if (row.find(name) != nullptr) own_columns.insert(name);
  }
  for (const auto& [name, text] : file.partitions) {
    if (row.find(name) != nullptr) continue;
    Shape& column = row.member(name);
    if (!has_value(context, text)) continue;
    Appearance value = context.spelling.appearance_of(text);
    if (is_padded_calendar_part(name, text)) value.look = Look::integer;
    column.see(value, text, file, 0);
  }
  for (const Shape& column : row.members) {
    context.known_columns.emplace(column.name, false);
    if (!column.name.empty() && !is_reserved_column(column.name)) continue;
    throw InvalidInputError(fmt::format("{}: a column cannot be named {:?}", file.name, column.name),
                            reserved_column_hint);
  }
  return row;
}

void read_file(const ReadingContext& context, const SourceFile& file, const Fields& columns, const RowVisitor& visit) {
  if (file.stamp.size_bytes == 0) return;
  if (Notices ignored; !file.partitions.empty() && !context.own_partition_columns.contains(file.name))
    survey_file(context, file, ignored);
  Vector name{duckdb::Value(file.name)};
  open_reader(context, file)->read(columns, [&](DataChunk& own, std::span<const std::uint64_t> lines) {
    context.workspace.cancellation.check();
    BorrowedChunk rows(own, columns.size());
    rows.add(name);
    fill_partitions(context, file, columns, rows);
    check_key(context.settings, file, columns, rows, lines);
    visit(rows, lines);
  });
}

}  // namespace lakelet

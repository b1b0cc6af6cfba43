// Reads a source's files in two passes: a survey of every value, from which types are chosen, and then the rows.
#pragma once

#include <set>
#include <span>

#include "columnar/field.h"
#include "columnar/workspace.h"
#include "formats/json/json_layout.h"
#include "formats/shape.h"
#include "formats/values/decimal_marks.h"

namespace lakelet {

using Notices = std::vector<std::string>;

/// Is given rows, valid until it returns, and the line that each starts on (in Parquet, its row number).
using RowVisitor = std::function<void(DataChunk& rows, std::span<const std::uint64_t> lines)>;

/// Where the table is in a CSV file or a sheet.
struct GridOutline {
  /// How many records come before the header.
  std::size_t titles = 0;
  /// The positions of the columns that have values, but no name in the header.
  std::set<std::size_t> unnamed_columns{};

  bool operator==(const GridOutline&) const = default;
};

/// What the survey of a CSV file or a sheet settled.
struct GridLayout {
  GridOutline outline{};
  std::vector<std::string> names{};
  std::vector<ColumnSpelling> spellings{};
  /// How many rows are data. None if all are.
  std::optional<std::uint64_t> rows{};
};

/// What the readers of one source's files share: its settings, and what the surveys have learned so far.
struct ReadingContext {
  Workspace& workspace;
  const FileSettings& settings;
  Spelling spelling{settings.reading};
  /// The columns of the table and of the files surveyed so far, and whether each is sure to be text.
  mutable duckdb::case_insensitive_map_t<bool> known_columns{};
  /// The same columns with the fields nested in them, as far as JSON files need them to tell keys apart.
  mutable Shape known_keys{};
  mutable DecimalMarks decimal_marks{};
  /// What the survey settled for each file, by the file's name.
  mutable std::map<std::string, GridLayout> grid_layouts{};
  mutable std::map<std::string, JsonLayout> json_layouts{};
  /// The partition columns that a file has itself, and so does not take from its folders, by the file's name.
  mutable std::map<std::string, std::set<std::string>> own_partition_columns{};

  /// Makes one of the table's columns known.
  void add_column(const Field& column, bool is_sure_to_be_text) {
    known_columns.emplace(column.name, is_sure_to_be_text);
    known_keys.member(column.name).add_fields(column.type);
  }
  /// Whether the user or the table has made the column text, so that its values need not be understood.
  bool is_text(const std::string& column) const;
};

/// Returns the shape of the file's rows, which has no column if the file has neither a header nor rows.
Shape survey_file(const ReadingContext& context, const SourceFile& file, Notices& notices);

/// Gives rows of `columns` and then `_file`, in the file's order. A column that the file lacks is NULL.
/// `columns` includes all that the survey found. For JSON it may end in an `absence_field`.
void read_file(const ReadingContext& context, const SourceFile& file, const Fields& columns, const RowVisitor& visit);

}  // namespace lakelet

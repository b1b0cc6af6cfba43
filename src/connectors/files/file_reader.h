// Reads a source's files in two passes: a survey of every value, from which types are chosen, and then the rows.
#pragma once

#include <set>
#include <span>

#include "columnar/field.h"
#include "columnar/workspace.h"
#include "connectors/files/shape.h"

namespace lakelet {

using Notices = std::vector<std::string>;

/// Takes rows, which are good until it returns, and the line that each starts on; in Parquet, its number.
using RowVisitor = std::function<void(DataChunk& rows, std::span<const std::uint64_t> lines)>;

/// What the survey of a CSV file or a sheet settled.
struct GridLayout {
  std::optional<std::size_t> titles{};
  std::vector<std::string> names{};
  std::vector<ColumnHabit> habits{};
  /// How many are data, if not all.
  std::optional<std::uint64_t> rows{};
};

/// What reading any of one source's files takes.
struct ReadingContext {
  Workspace& workspace;
  const FileSettings& settings;
  Spelling spelling{settings.reading};
  /// Those of the table and of the files surveyed so far, and whether each is sure to be text.
  mutable duckdb::case_insensitive_map_t<bool> known_columns{};
  /// Those that some file has spelled with decimal commas.
  mutable std::set<std::string> comma_columns{};
  /// By the file's name.
  mutable std::map<std::string, GridLayout> layouts{};

  /// Whether the user or the table has made it text, so that its values need not be understood.
  bool is_text(const std::string& column) const;
};

/// A file with no header and no rows has no column.
Shape survey_file(const ReadingContext& context, const SourceFile& file, Notices& notices);

/// Gives rows of `columns` and then `_file`, in the file's order. A column that the file lacks is NULL.
/// `columns` includes all that the survey found.
void read_file(const ReadingContext& context, const SourceFile& file, const Fields& columns, const RowVisitor& visit);

}  // namespace lakelet

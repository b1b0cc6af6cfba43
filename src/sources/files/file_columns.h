// Turns a survey of files into columns, with the types and the key that the user has set. A source's columns follow its
// files and end in `_file`. A table that `load` fills keeps its types, and refuses what does not fit them.
#pragma once

#include "formats/type_choice.h"
#include "table/schema.h"

namespace lakelet {

struct SourceSchema {
  SchemaPtr schema;
  ColumnPaths undecided;
  /// For each column whose type came with a notice, by its name in small letters: the hint for errors that it causes.
  std::map<std::string, std::string> guesses{};
};

/// The table so far, and how much of it a new choice of columns must keep. A column that has no values now always keeps
/// its type.
struct EarlierColumns {
  /// Its schema is null for a new source.
  const SourceSchema& table;
  /// Whether a type that still holds its column's values stays, even if another would be chosen now.
  bool keeps_types;
  /// Whether the table has rows that no file gives any more, and that the new columns must hold too.
  bool keeps_rows;
};

bool has_values(const Shape& column);

/// Chooses the table's columns. `row` is the survey of all the files.
SourceSchema choose_schema(const ReadingContext& context, Shape row, const EarlierColumns& earlier, Notices& notices);

/// Throws InvalidInputError if `types` or `pk` names a column that is not there.
void check_named_columns(const FileSettings& settings, const Shape& row);

/// Whether each surveyed column is new or keeps its type, so that the other files have no say. See `keeps_type`.
bool keeps_types(const FileSettings& settings, const Shape& row, const SourceSchema& table);

/// Returns a phrase for each difference, such as "column note is new".
std::vector<std::string> describe_differences(const Schema& before, const Schema& after);

/// Returns a column for `load` as the files have it, in the form that columnar/casts/type_growth.h takes. `stored` is
/// the table's column of that name, if it has one. Types are then chosen only for what it has left open.
Field column_from_survey(const ReadingContext& context, const Shape& column, const Field* stored, Notices& notices);

/// Throws InvalidInputError for a value that a cast would take, although it is of another kind than the column: a code,
/// or a number in a JSON string. Reading refuses any other value that the type does not hold.
void check_fits(const ReadingContext& context, const Shape& column, const Field& stored);

}  // namespace lakelet

// The columns of a file source's table: those of its files, with the user's types and key, and then `_file`.
#pragma once

#include "formats/type_choice.h"
#include "table/schema.h"

namespace lakelet {

struct SourceSchema {
  SchemaPtr schema;
  ColumnPaths undecided;
};

/// What a new choice of columns owes to the table so far. A column that has no values now always keeps its type.
struct EarlierColumns {
  /// Its schema is null for a new source.
  const SourceSchema& table;
  /// Whether a type that still holds its column's values stays, even if another would be chosen now.
  bool keeps_types;
  /// Whether the table has rows that no file gives any more, and that the new columns must hold too.
  bool keeps_rows;
};

bool has_values(const Shape& column);
/// Whether `types` lists it.
bool is_declared(const FileSettings& settings, const std::string& column);

/// For the survey of all the files.
SourceSchema choose_schema(const ReadingContext& context, Shape row, const EarlierColumns& earlier, Notices& notices);

/// For a column that the table lacks.
LogicalType choose_column_type(const ReadingContext& context, const Shape& column, Notices& notices);

/// InvalidInputError if `types` or `pk` names a column that is not there.
void check_named_columns(const FileSettings& settings, const Shape& row);

/// Whether each surveyed column is new or keeps its type, so that the other files have no say. See `keeps_type`.
bool keeps_types(const FileSettings& settings, const Shape& row, const SourceSchema& table);

/// Such as "column note is new", one for each difference.
std::vector<std::string> describe_differences(const Schema& before, const Schema& after);

}  // namespace lakelet

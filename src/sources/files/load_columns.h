// What `load` asks of a table's columns for the values that it has surveyed.
#pragma once

#include "formats/file_reader.h"

namespace lakelet {

/// The column as the files have it, in the form that columnar/casts/type_growth.h takes. `stored` is the table's column
/// of that name, if it has one. Types are then chosen only for what it has left open.
Field offered_column(const ReadingContext& context, const Shape& column, const Field* stored, Notices& notices);

/// InvalidInputError for a value that a cast would take, although it is of another kind than the column: a code, or a
/// number in a JSON string. Reading refuses any other value that the type does not hold.
void check_fits(const ReadingContext& context, const Shape& column, const Field& stored);

}  // namespace lakelet

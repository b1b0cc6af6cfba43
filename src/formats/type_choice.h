// Chooses a column's type from what a survey found in it. Where that would take a guess, it throws an
// InvalidInputError that names a value, its place and the setting that decides.
#pragma once

#include <set>

#include "formats/file_reader.h"

namespace lakelet {

/// A path names a column or a field nested in one, as in "customer.tags[]", in small letters.
using ColumnPaths = std::set<std::string>;

/// Chooses a new column's type. Adds to `undecided` the parts that are VARCHAR only because no value was seen.
LogicalType choose_type(const FileSettings& settings, const Shape& column, ColumnPaths& undecided, Notices& notices);

/// Chooses types only for the parts that `stored` lacks or has left open. The others are SQLNULL, or as files state.
LogicalType choose_open_types(const FileSettings& settings, const Shape& column, const Field& stored, Notices& notices);

/// Whether a column that has `type` can stay as it is for these values. False if they call for a wider type, or
/// decide what was `undecided`; an error if they are of another kind altogether.
bool keeps_type(const FileSettings& settings, const Shape& column, const LogicalType& type,
                const ColumnPaths& undecided);

}  // namespace lakelet

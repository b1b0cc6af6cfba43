// The notices that a file source or a load gives its user.
#pragma once

#include "formats/file_reader.h"
#include "sources/files/file_listing.h"

namespace lakelet {

/// Tells which columns have values such as NA that will be NULL.
void note_missing_values(const Shape& row, const Fields& columns, Notices& notices);

/// Tells of two files whose numbers run against the order of their names, as 10.csv comes before 9.csv.
void note_numbers_out_of_order(const std::vector<SourceFile>& files, Notices& notices);

/// Words the hint for an error that a column's guessed type causes. `reasons` are the notices of that guess.
std::string describe_guess(const FileSettings& settings, const Shape& column, const Notices& reasons);

/// Merges the notices that differ only in the file that they start with, and keeps the list short.
void condense_notices(Notices& notices);

std::string describe_skipped(const FileListing& listing);

/// Lists the first few names, as in "a, b, c and 7 more".
std::string list_some(const std::vector<std::string>& names);

}  // namespace lakelet

// Finds out how a file spells numbers and dates. Only a value that can be read in one way counts, so nothing is
// guessed: 12,5 shows a decimal comma and 13/01/2024 that the day comes first, but 1,234 and 02/01/2024 show nothing.
#pragma once

#include "connectors/files/file_reader.h"

namespace lakelet {

class HabitFinder {
 public:
  HabitFinder(const ReadingContext& context, const SourceFile& file, std::size_t columns)
      : context_(context), settings_(context.settings), file_(file), columns_(columns) {}

  /// `look` is the value's without a habit.
  void see(std::size_t column, ByteView text, Look look, std::uint64_t line);

  /// One for each column of `row`, which has the looks that were seen. InvalidInputError if one that is not known to be
  /// text could be read in two ways.
  std::vector<ColumnHabit> decide(const Shape& row, char delimiter, Notices& notices) const;

 private:
  /// What a value shows. The first four are numbers that have only that decimal mark, without and with the other mark.
  enum Clue : std::uint8_t {
    point,
    comma,
    point_and_groups,
    comma_and_groups,
    either_point,
    either_comma,
    spaced,
    day_first,
    month_first,
    clue_count
  };
  using Clues = std::array<Sightings, clue_count>;

  static std::optional<Clue> clue_in_number(ByteView text);
  static bool holds_numbers(const Shape& column, const Clues& clues);
  char decimal_mark(const Shape& column, const Clues& own, const Clues& all, bool expects_commas) const;
  [[noreturn]] void refuse(const Shape& column, const Sightings& value, const std::string& problem) const;

  const ReadingContext& context_;
  const FileSettings& settings_;
  const SourceFile& file_;
  std::vector<Clues> columns_;
};

}  // namespace lakelet

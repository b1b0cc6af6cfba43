// Finds out how a file spells numbers and dates. Only a value that can be read in one way counts, so nothing is
// guessed: 12,5 shows a decimal comma and 13/01/2024 that the day comes first, but 1,234 and 02/01/2024 show nothing.
#pragma once

#include <bitset>

#include "formats/file_reader.h"

namespace lakelet {

/// The one order in which all the dates of a column, or of the field at `path`, are days of the calendar.
DayOrder choose_day_order(const ReadingContext& context, const SourceFile& file, const Shape& column,
                          const std::string& path, Notices& notices);

/// Gathers what the cells of a CSV file or a sheet show of their decimal marks.
class SpellingEvidence {
 public:
  SpellingEvidence(const ReadingContext& context, const SourceFile& file, std::size_t columns)
      : context_(context), settings_(context.settings), file_(file), columns_(columns) {}

  /// Takes note of one cell. `look` is what it looks like before any spelling is known.
  void see(std::size_t column, ByteView text, Look look, std::uint64_t line) {
    const bool is_plain = look == Look::whole || look == Look::decimal;
    if (is_plain ? columns_[column][point].count == 0
                 : look == Look::unclear_number || look >= Look::number_with_unit) {
      see_number(columns_[column], text, line);
    }
  }

  /// Returns a spelling for each column of the surveyed `row`, and tells the context's `decimal_marks` what the file
  /// shows. Throws InvalidInputError if a column that is not known to be text could be read in two ways.
  std::vector<ColumnSpelling> decide(const Shape& row, char delimiter, Notices& notices) const;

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
    clue_count
  };
  using Clues = std::array<Occurrences, clue_count>;

  /// What all the file's columns of numbers show together.
  struct FileClues {
    std::bitset<clue_count> shown;
    char delimiter;

    bool shows_point() const { return shown[point] || shown[point_and_groups]; }
    bool shows_comma() const { return shown[comma] || shown[comma_and_groups]; }
  };

  static std::optional<Clue> clue_in_number(ByteView text);
  void see_number(Clues& clues, ByteView text, std::uint64_t line) const;
  bool holds_numbers(const Shape& column, const Clues& clues) const;
  char mark_shown_by_file(const Shape& column, const Clues& own, const FileClues& file) const;
  char mark_of_other_files(const Shape& column, const Clues& own, const FileClues& file, Notices& notices) const;
  char mark_to_read_with(const Shape& column, char mark, const FileClues& file, Notices& notices) const;
  [[noreturn]] void refuse(const Shape& column, const Occurrences& value, const std::string& problem) const;

  const ReadingContext& context_;
  const FileSettings& settings_;
  const SourceFile& file_;
  std::vector<Clues> columns_;
};

}  // namespace lakelet

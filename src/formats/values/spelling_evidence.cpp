#include "formats/values/spelling_evidence.h"

#include "formats/values/scanning.h"
#include "lakelet/error.h"

namespace lakelet {

DayOrder choose_day_order(const ReadingContext& context, const SourceFile& file, const Shape& column,
                          const std::string& path, Notices& notices) {
  const ReadingOptions& options = context.settings.reading;
  const bool has_format = !options.date_format.empty() || !options.timestamp_format.empty();
  const DayOrder order = sole_order(column.demands.day_orders);
  const bool is_text = column[Look::unclear_date].count < column[Look::text].count || context.is_text(path);
  if (has_format || order == DayOrder::unknown || is_text) return DayOrder::unknown;
  constexpr std::array descriptions{"", "the day before the month", "the month before the day", "the year first"};
  notices.push_back(
      fmt::format("{}: column {} has {}", file.name, path, descriptions.at(static_cast<std::size_t>(order))));
  return order;
}

std::optional<SpellingEvidence::Clue> SpellingEvidence::clue_in_number(ByteView text) {
  if (text.empty() || is_letter(text[0])) return std::nullopt;
  const bool has_point = text.find('.') != ByteView::npos;
  const bool has_comma = text.find(',') != ByteView::npos;
  const bool by_point = plain_number(text, '.').has_value();
  const bool by_comma = plain_number(text, ',').has_value();
  if (by_point && by_comma) {
    if (has_point || has_comma) return has_point ? either_point : either_comma;
    // Plain spaces also group telephone numbers, and 1e5 has no mark at all.
    return text.find(' ') == ByteView::npos && !split_number(text) ? std::optional(spaced) : std::nullopt;
  }
  if (by_point) return has_comma ? point_and_groups : point;
  if (!by_comma || (!has_comma && std::ranges::count(text, '.') == 3)) return std::nullopt;  // As in 192.168.100.200.
  return has_point ? comma_and_groups : comma;
}

void SpellingEvidence::see_number(Clues& clues, ByteView text, std::uint64_t line) const {
  if (const std::optional<Clue> clue = clue_in_number(trimmed(text))) clues[*clue].add(text, file_, line);
}

bool SpellingEvidence::holds_numbers(const Shape& column, const Clues& clues) const {
  std::uint64_t numbers = column[Look::unclear_number].count + clues[spaced].count + clues[comma_and_groups].count;
  for (const Look look : {Look::integer, Look::long_integer, Look::whole, Look::decimal}) numbers += column[look].count;
  return column[Look::code].count == 0 && !context_.is_text(column.name) &&
         (numbers >= column[Look::text].count || clues[point].count > column[Look::text].count);
}

void SpellingEvidence::refuse(const Shape& column, const Occurrences& value, const std::string& problem) const {
  throw InvalidInputError(
      fmt::format("{}: {} in column {} {}", value.place, value.value, column.name, problem),
      fmt::format("{}; or for text, {}", settings_.advice({{"decimal", R"(".")"}, {"decimal", R"(",")"}}),
                  settings_.type_advice(column.name, "VARCHAR")));
}

char SpellingEvidence::mark_shown_by_file(const Shape& column, const Clues& own, const FileClues& file) const {
  const auto first_of = [&](Clue plain, Clue grouped) { return own[own[plain].count != 0 ? plain : grouped]; };
  const Occurrences points = first_of(point, point_and_groups);
  const Occurrences commas = first_of(comma, comma_and_groups);
  if (points.count != 0 && commas.count != 0) {
    refuse(column, commas, fmt::format("has a decimal comma, but {} ({}) a decimal point", points.value, points.place));
  }
  if (points.count + commas.count != 0) return commas.count != 0 ? ',' : '.';
  if ((own[either_comma].count == 0) == (own[either_point].count == 0)) return '\0';

  // A program's 48.137 can stand beside a person's 1,5, so another column must show what the very same mark does. Only
  // where commas part the cells is a decimal point proof enough that other commas mark thousands.
  const bool has_commas = own[either_comma].count != 0;
  const bool is_decimal = has_commas ? file.shows_comma() : file.shows_point();
  const bool marks_thousands =
      has_commas ? file.shown[point_and_groups] || (file.shows_point() && !file.shows_comma() && file.delimiter == ',')
                 : file.shown[comma_and_groups];
  if (is_decimal == marks_thousands) return '\0';
  return is_decimal == has_commas ? ',' : '.';
}

char SpellingEvidence::mark_of_other_files(const Shape& column, const Clues& own, const FileClues& file,
                                           Notices& notices) const {
  const bool has_commas = own[either_comma].count != 0;
  const Occurrences& value = own[has_commas ? either_comma : either_point];
  const std::string doubt =
      fmt::format("has a {}, which could mark thousands or decimals", has_commas ? "comma" : "point");
  const std::string marks = context_.decimal_marks.follow(column.name);
  if (marks.size() > 1) refuse(column, value, doubt + ", and the column's other files have both decimal marks");
  if (marks == "," ? file.shows_point() : file.shows_comma()) refuse(column, value, doubt);
  if (!marks.empty()) return marks[0];
  if (has_commas || file.delimiter == ';') refuse(column, value, doubt);
  if (file.delimiter != ',') {
    notices.push_back(fmt::format("{}: column {} has points, which are read as decimal ones", file_.name, column.name));
  }
  return '\0';
}

// Plain numbers with a point need no mark, and so no second look at the file.
char SpellingEvidence::mark_to_read_with(const Shape& column, char mark, const FileClues& file,
                                         Notices& notices) const {
  const bool has_commas = column[Look::unclear_number].count != 0;
  if (mark == ',' || (mark == '.' && has_commas)) {
    const char* spelling = mark == '.' ? "thousands commas" : has_commas ? "decimal commas" : "thousands points";
    notices.push_back(fmt::format("{}: column {} has {}", file_.name, column.name, spelling));
    return mark;
  }
  const bool groups_thousands = mark == '.' || file.shows_comma() || file.shown[point_and_groups] || file.shown[spaced];
  return groups_thousands && column[Look::number_with_unit].count != 0 ? '.' : '\0';
}

std::vector<ColumnSpelling> SpellingEvidence::decide(const Shape& row, char delimiter, Notices& notices) const {
  const char stated = settings_.reading.decimal[0];
  std::vector<bool> are_numbers;
  FileClues file{{}, delimiter};
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    are_numbers.push_back(holds_numbers(row.members[i], columns_[i]));
    for (std::size_t clue = 0; clue < clue_count && are_numbers[i]; ++clue) {
      if (columns_[i][clue].count != 0) file.shown.set(clue);
    }
  }
  // The file's own marks are recorded first, since they count for other files even if this one then fails.
  std::vector<ColumnSpelling> spellings(columns_.size(), {stated});
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!are_numbers[i] || std::ranges::none_of(std::span(columns_[i]).first(spaced), &Occurrences::count)) continue;
    char& mark = spellings[i].decimal_mark;
    if (stated == 0) mark = mark_shown_by_file(row.members[i], columns_[i], file);
    if (mark != 0) context_.decimal_marks.show(row.members[i].name, mark);
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Shape& column = row.members[i];
    const Clues& own = columns_[i];
    if (char& mark = spellings[i].decimal_mark; stated == 0 && are_numbers[i]) {
      if (mark == 0 && own[either_point].count + own[either_comma].count != 0) {
        mark = mark_of_other_files(column, own, file, notices);
      }
      mark = mark_to_read_with(column, mark, file, notices);
    }
    spellings[i].day_order = choose_day_order(context_, file_, column, column.name, notices);
  }
  return spellings;
}

}  // namespace lakelet

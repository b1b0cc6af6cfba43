#include "connectors/files/habits.h"

#include "connectors/files/numbers.h"
#include "connectors/files/scanning.h"
#include "lakelet/error.h"

namespace lakelet {

std::optional<HabitFinder::Clue> HabitFinder::clue_in_number(ByteView text) {
  const bool has_point = text.find('.') != ByteView::npos;
  const bool has_comma = text.find(',') != ByteView::npos;
  const bool by_point = plain_number(text, '.').has_value();
  const bool by_comma = plain_number(text, ',').has_value();
  if (by_point && by_comma) {
    if (has_point || has_comma) return has_point ? either_point : either_comma;
    // Plain spaces also group telephone numbers.
    return text.find(' ') == ByteView::npos ? std::optional(spaced) : std::nullopt;
  }
  if (by_point) return has_comma ? point_and_groups : point;
  if (!by_comma || (!has_comma && std::ranges::count(text, '.') == 3)) return std::nullopt;  // As in 192.168.100.200.
  return has_point ? comma_and_groups : comma;
}

void HabitFinder::see(std::size_t column, ByteView text, Look look, std::uint64_t line) {
  Clues& clues = columns_[column];
  std::optional<Clue> clue;
  text = trimmed(text);
  if (look == Look::unclear_date) {
    const bool by_day = parse_moment(text, DayOrder::day_first).has_value();
    if (by_day != parse_moment(text, DayOrder::month_first).has_value()) clue = by_day ? day_first : month_first;
  } else if (look == Look::whole || look == Look::decimal) {
    if (clues[point].count == 0 && text.find('.') != ByteView::npos) clue = clue_in_number(text);
  } else if (look == Look::unclear_number || look >= Look::adorned_number) {
    clue = clue_in_number(text);
  }
  if (clue) clues[*clue].add(text, file_, line);
}

bool HabitFinder::holds_numbers(const Shape& column, const Clues& clues) {
  std::uint64_t numbers = column[Look::unclear_number].count + clues[spaced].count + clues[comma_and_groups].count;
  for (const Look look : {Look::integer, Look::long_integer, Look::whole, Look::decimal}) numbers += column[look].count;
  return column[Look::code].count == 0 &&
         (numbers >= column[Look::text].count || clues[point].count > column[Look::text].count);
}

void HabitFinder::refuse(const Shape& column, const Sightings& value, const std::string& problem) const {
  throw InvalidInputError(
      fmt::format("{}: {} in column {} {}", value.place, value.value, column.name, problem),
      fmt::format("{}; or for text, {}", settings_.advice({{"decimal", R"(".")"}, {"decimal", R"(",")"}}),
                  settings_.type_advice(column.name, "VARCHAR")));
}

char HabitFinder::decimal_mark(const Shape& column, const Clues& own, const Clues& all, bool expects_commas) const {
  const auto first_of = [&](Clue plain, Clue grouped) { return own[own[plain].count != 0 ? plain : grouped]; };
  const Sightings points = first_of(point, point_and_groups);
  const Sightings commas = first_of(comma, comma_and_groups);
  if (points.count != 0 && commas.count != 0) {
    refuse(column, commas, fmt::format("has a decimal comma, but {} ({}) a decimal point", points.value, points.place));
  }
  if (commas.count != 0) return ',';
  if (points.count != 0) return '.';

  // Another column counts only if it shows what the very same mark does.
  const auto shows = [&](Clue clue) { return all[clue].count != 0; };
  if (own[either_comma].count != 0) {
    const bool is_decimal = shows(comma) || shows(comma_and_groups);
    if (is_decimal != shows(point_and_groups) && own[either_point].count == 0) return is_decimal ? ',' : '.';
    refuse(column, own[either_comma], "has a comma, which could mark thousands or decimals");
  }
  if (own[either_point].count != 0) {
    const bool is_decimal = shows(point) || shows(point_and_groups);
    if (shows(comma_and_groups) && !is_decimal) return ',';
    if (shows(comma_and_groups) || (!is_decimal && (shows(comma) || expects_commas))) {
      refuse(column, own[either_point], "has a point, which in this file could mark thousands or decimals");
    }
  }
  const bool groups_thousands = shows(comma) || shows(comma_and_groups) || shows(point_and_groups) || shows(spaced);
  return groups_thousands && column[Look::adorned_number].count != 0 ? '.' : '\0';
}

std::vector<ColumnHabit> HabitFinder::decide(const Shape& row, char delimiter, Notices& notices) const {
  const auto counts = [&](std::size_t i) {
    return holds_numbers(row.members[i], columns_[i]) && !context_.is_text(row.members[i].name);
  };
  Clues all;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    for (std::size_t clue = 0; clue < clue_count && counts(i); ++clue) all[clue].count += columns_[i][clue].count;
  }
  std::vector<ColumnHabit> habits(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Shape& column = row.members[i];
    const Clues& own = columns_[i];
    const auto note = [&](const char* habit) {
      notices.push_back(fmt::format("{}: column {} has {}", file_.name, column.name, habit));
    };
    const std::string key = duckdb::StringUtil::Lower(column.name);
    const bool expects_commas = delimiter == ';' || context_.comma_columns.contains(key);
    const std::string& stated = settings_.reading.decimal;
    if (!stated.empty()) {
      habits[i].decimal_mark = stated[0];
    } else if (const char mark = counts(i) ? decimal_mark(column, own, all, expects_commas) : '\0'; mark == ',') {
      context_.comma_columns.insert(key);
      habits[i].decimal_mark = mark;
      note(column[Look::unclear_number].count != 0 ? "decimal commas" : "thousands points");
    } else if (mark == '.' && column[Look::unclear_number].count + column[Look::adorned_number].count != 0) {
      habits[i].decimal_mark = mark;
      if (column[Look::unclear_number].count != 0) note("thousands commas");
    }
    const bool shows_no_mark = all[point].count + all[point_and_groups].count == 0 && habits[i].decimal_mark == 0;
    if (shows_no_mark && delimiter != ',' && own[either_point].count != 0 && counts(i))
      note("points, which are read as decimal ones");
    const bool has_format = !settings_.reading.date_format.empty() || !settings_.reading.timestamp_format.empty();
    if (has_format || context_.is_text(column.name) || (own[day_first].count == 0) == (own[month_first].count == 0))
      continue;
    habits[i].day_order = own[day_first].count != 0 ? DayOrder::day_first : DayOrder::month_first;
    note(own[day_first].count != 0 ? "the day before the month" : "the month before the day");
  }
  return habits;
}

}  // namespace lakelet

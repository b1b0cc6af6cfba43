#include "formats/grid/header_choice.h"

#include "formats/values/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

/// What a cell would be, were it in a header.
enum class CellRole : std::uint8_t { word, year, date, whole_number, other_value };

CellRole role_of(const Spelling& spelling, ByteView cell) {
  const Look look = spelling.appearance_of(cell).look;
  if (!is_typed(look) || std::ranges::none_of(cell, is_digit)) return CellRole::word;
  if (look == Look::integer) {
    return cell.size() == 4 && cell >= "1700" && cell <= "2199" ? CellRole::year : CellRole::whole_number;
  }
  const bool is_date =
      look == Look::date || look == Look::timestamp || look == Look::unclear_date || look == Look::unclear_century;
  return is_date ? CellRole::date : CellRole::other_value;
}

/// The cells of one column below a record, by their role.
class CellsBelow {
 public:
  CellsBelow(const Spelling& spelling, const std::deque<BufferedRecord>& held, std::size_t index, std::size_t column) {
    for (const BufferedRecord& one : held | std::views::drop(index + 1)) {
      if (column >= one.texts.size() || one.texts[column].empty()) continue;
      ++counts_[role_of(spelling, one.texts[column])];
      ++total_;
    }
  }

  std::size_t total() const { return total_; }
  std::size_t count(CellRole role) const { return counts_.contains(role) ? counts_.at(role) : 0; }
  bool are_mostly_values() const { return 2 * count(CellRole::word) < total_; }

 private:
  std::map<CellRole, std::size_t> counts_;
  std::size_t total_ = 0;
};

/// Whether a record of years or dates, as in state,2018,2019, is a header. A row of data has similar values below it,
/// and amounts that happen to look like years are seldom in order.
bool names_periods(const Spelling& spelling, const std::deque<BufferedRecord>& held, std::size_t index) {
  const std::vector<std::string>& cells = held[index].texts;
  std::vector<ByteView> years;
  std::size_t dates = 0;
  std::size_t cells_below = 0;
  std::size_t alike_below = 0;
  std::size_t integers_below = 0;
  bool has_word_above_values = false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    const CellRole role = role_of(spelling, cells[i]);
    const CellsBelow below(spelling, held, index, i);
    if (role == CellRole::word) {
      has_word_above_values =
          has_word_above_values || (below.are_mostly_values() && spelling.appearance_of(cells[i]).look == Look::text);
      continue;
    }
    if (role == CellRole::year) years.emplace_back(cells[i]);
    dates += role == CellRole::date ? 1 : 0;
    cells_below += below.total();
    alike_below += below.count(role);
    integers_below += below.count(CellRole::whole_number) + below.count(CellRole::year);
    if (role == CellRole::date && below.count(role) != 0) return false;
  }
  if (2 * alike_below > cells_below) return false;
  const bool are_in_order = years.size() > 1 && years.front() != years.back() &&
                            (std::ranges::is_sorted(years) || std::ranges::is_sorted(years, std::greater()));
  if (cells_below == 0) return (are_in_order || dates > 1) && years.size() + dates > 2;
  return are_in_order || has_word_above_values || years.empty() || integers_below == 0;
}

/// Whether its numbers count from 0 above columns of fractions, as pandas names columns that have no other name.
bool numbers_columns(const Spelling& spelling, const std::deque<BufferedRecord>& held, std::size_t index) {
  const std::vector<std::string>& cells = held[index].texts;
  std::size_t count = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (role_of(spelling, cells[i]) == CellRole::word) continue;
    const CellsBelow below(spelling, held, index, i);
    if (cells[i] != std::to_string(count++) || 2 * below.count(CellRole::other_value) <= below.total()) return false;
  }
  return count >= 3;
}

class HeaderChoice {
 public:
  HeaderChoice(const ReadingContext& context, const SourceFile& file, const std::deque<BufferedRecord>& held)
      : context_(context), file_(file), held_(held) {
    std::map<std::size_t, std::size_t> extents;
    for (const BufferedRecord& one : held) ++extents[one.record.extent()];
    // The width is the largest that is not rare, since rows may end in empty cells.
    const std::size_t usual = std::ranges::max(extents | std::views::values);
    for (const auto [extent, count] : extents) {
      if (count == usual || (count > 1 && 4 * count > usual)) width_ = extent;
    }
    for (std::size_t i = 0; i < width_; ++i) {
      const auto uses = [&](const BufferedRecord& one) { return one.texts.size() >= width_ && !one.texts[i].empty(); };
      used_ += std::ranges::any_of(held, uses) ? 1 : 0;
    }
  }

  std::size_t choose() const {
    std::size_t header = 0;
    while (header < held_.size() && !is_full(header)) ++header;
    if (header == held_.size() || !are_titles_above(header)) header = 0;
    if (names_known_columns(header)) return header;
    for (std::size_t later = header + 1; later < held_.size(); ++later) {
      if (names_known_columns(later) && !has_values(header)) return later;
    }
    check_for_other_header(header);
    check_for_second_row(header);
    return header;
  }

 private:
  bool has_values(std::size_t index) const { return find_value_cell(context_, held_, index).has_value(); }

  /// Whether a record fills the table's width. Its first cell may be empty: pandas and R leave row numbers unnamed.
  bool is_full(std::size_t index) const {
    const CellRecord& record = held_[index].record;
    return record.extent() >= width_ && record.filled() + (record.cells[0].empty() ? 1 : 0) >= used_;
  }

  bool names_known_columns(std::size_t index) const {
    const auto is_known = [&](const std::string& text) { return context_.known_columns.contains(text); };
    return is_full(index) && 2 * static_cast<std::size_t>(std::ranges::count_if(held_[index].texts, is_known)) > used_;
  }

  bool has_column_of_values_below(std::size_t header) const {
    for (std::size_t i = 0; i < width_; ++i) {
      if (CellsBelow(context_.spelling, held_, header, i).are_mostly_values()) return true;
    }
    return false;
  }

  /// A spreadsheet saves a title with as many delimiters as a row. If the cells below it come again in their columns,
  /// they are data, and it is a header that lacks some names.
  bool are_padded_titles_above(std::size_t header) const {
    const std::vector<std::string>& names = held_[header].texts;
    const auto is_padded = [&](const BufferedRecord& one) { return one.texts.size() == names.size(); };
    const auto shares_a_cell = [&](const BufferedRecord& one) {
      for (std::size_t i = 0; i < std::min(names.size(), one.texts.size()) && one.texts != names; ++i) {
        if (!names[i].empty() && one.texts[i] == names[i]) return true;
      }
      return false;
    };
    return header + 1 < held_.size() && std::ranges::all_of(held_ | std::views::take(header), is_padded) &&
           std::ranges::none_of(held_ | std::views::drop(header + 1), shares_a_cell);
  }

  // In CSV, being narrow does not prove that lines are titles, since an unquoted delimiter widens rows too.
  bool are_titles_above(std::size_t header) const {
    const bool is_set_apart = held_[header].is_after_gap;
    const auto is_narrow = [&](const BufferedRecord& one) {
      return one.record.filled() <= (is_set_apart ? used_ - 1 : used_ / 2);
    };
    return !has_values(header) && std::ranges::all_of(held_ | std::views::take(header), is_narrow) &&
           (is_set_apart || file_.format == FileFormat::xlsx || has_column_of_values_below(header) ||
            are_padded_titles_above(header));
  }

  /// A title can be as wide as the table. Then only an empty line below it shows that.
  void check_for_other_header(std::size_t header) const {
    for (std::size_t rival = header + 1; rival + 1 < held_.size(); ++rival) {
      if (!held_[rival].is_after_gap) continue;
      const bool is_plausible = is_full(rival) && !has_values(rival) && !held_[rival + 1].is_after_gap &&
                                held_[rival].texts != held_[header].texts;
      if (!is_plausible || (rival != header + 1 && !has_column_of_values_below(rival))) return;
      const FileSettings& settings = context_.settings;
      throw InvalidInputError(
          fmt::format("{}: this may be the header, and what is above the empty line a title",
                      file_.place(held_[rival].record.line)),
          fmt::format("if so, {}; else {}",
                      settings.advice({{"skip_lines", std::to_string(held_[rival].record.line - 1)}}),
                      settings.advice({{"header", "true"}})));
    }
  }

  /// Surveys and reports name a group of columns once, and each of its columns in the row below.
  void check_for_second_row(std::size_t header) const {
    const FileSettings& settings = context_.settings;
    if (header + 2 >= held_.size() || settings.reading.skip_after_header != 0 || has_values(header + 1)) return;
    const CellRecord& names = held_[header].record;
    const CellRecord& below = held_[header + 1].record;
    std::size_t groups = 0;
    for (std::size_t i = 1; i < std::min(names.cells.size(), below.cells.size()); ++i) {
      groups += names.cells[i].empty() && !names.cells[i - 1].empty() && !below.cells[i].empty() ? 1 : 0;
    }
    if (groups < 2) return;
    throw InvalidInputError(
        fmt::format("{}: the row may be a second header, as it fills the gaps in the one above",
                    file_.place(below.line)),
        fmt::format("to make it the header, {}; to leave it out, {}; if it is data, {}",
                    settings.advice({{"skip_lines", std::to_string(below.line - 1)}}),
                    settings.advice({{"skip_after_header", "1"}}), settings.advice({{"header", "true"}})));
  }

  const ReadingContext& context_;
  const SourceFile& file_;
  const std::deque<BufferedRecord>& held_;
  /// The width of a usual row, and how many columns within that have values.
  std::size_t width_ = 0;
  std::size_t used_ = 0;
};

}  // namespace

std::optional<ByteView> find_value_cell(const ReadingContext& context, const std::deque<BufferedRecord>& held,
                                        std::size_t index) {
  std::optional<ByteView> period;
  for (const std::string& cell : held[index].texts) {
    const CellRole role = role_of(context.spelling, cell);
    if (role == CellRole::word) continue;
    if (role != CellRole::year && role != CellRole::date) {
      return numbers_columns(context.spelling, held, index) ? std::nullopt : std::optional<ByteView>(cell);
    }
    if (!period && !context.known_columns.contains(cell)) period = cell;
  }
  return period && !names_periods(context.spelling, held, index) ? period : std::nullopt;
}

std::size_t count_titles(const ReadingContext& context, const SourceFile& file,
                         const std::deque<BufferedRecord>& held) {
  return HeaderChoice(context, file, held).choose();
}

}  // namespace lakelet

#include "connectors/files/header_choice.h"

#include "connectors/files/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

class HeaderChoice {
 public:
  HeaderChoice(const ReadingContext& context, const SourceFile& file, const std::deque<HeldRecord>& held)
      : context_(context), file_(file), held_(held) {
    std::map<std::size_t, std::size_t> extents;
    for (const HeldRecord& one : held) ++extents[one.record.extent()];
    // Of those that are not rare, the widest: rows may end in empty cells.
    const std::size_t usual = std::ranges::max(extents | std::views::values);
    for (const auto [extent, count] : extents) {
      if (count == usual || (count > 1 && 4 * count > usual)) width_ = extent;
    }
    for (std::size_t i = 0; i < width_; ++i) {
      const auto uses = [&](const HeldRecord& one) { return one.texts.size() >= width_ && !one.texts[i].empty(); };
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
    check_for_rival(header);
    return header;
  }

 private:
  bool has_values(std::size_t index) const {
    return std::ranges::any_of(held_[index].record.cells,
                               [&](ByteView cell) { return is_value_cell(context_.spelling, cell); });
  }

  /// pandas and R leave the column of row numbers unnamed.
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
      std::ptrdiff_t lead = 0;
      for (const HeldRecord& one : held_ | std::views::drop(header + 1)) {
        if (i < one.texts.size() && !one.texts[i].empty())
          lead += is_value_cell(context_.spelling, one.texts[i]) ? 1 : -1;
      }
      if (lead > 0) return true;
    }
    return false;
  }

  // In CSV there must be more to show for it than their width, since an unquoted delimiter widens rows too.
  bool are_titles_above(std::size_t header) const {
    const bool is_set_apart = held_[header].is_after_gap;
    const auto is_narrow = [&](const HeldRecord& one) {
      return one.record.filled() <= (is_set_apart ? used_ - 1 : used_ / 2);
    };
    return !has_values(header) && std::ranges::all_of(held_ | std::views::take(header), is_narrow) &&
           (is_set_apart || file_.format == FileFormat::xlsx || has_column_of_values_below(header));
  }

  /// A title can be as wide as the table. Then only an empty line below it shows that.
  void check_for_rival(std::size_t header) const {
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

  const ReadingContext& context_;
  const SourceFile& file_;
  const std::deque<HeldRecord>& held_;
  /// Of a usual row; and how many columns within that have values.
  std::size_t width_ = 0;
  std::size_t used_ = 0;
};

}  // namespace

bool is_value_cell(const Spelling& spelling, ByteView cell) {
  return is_typed(spelling.look_of(cell)) && std::ranges::any_of(cell, is_digit);
}

std::size_t count_titles(const ReadingContext& context, const SourceFile& file, const std::deque<HeldRecord>& held) {
  return HeaderChoice(context, file, held).choose();
}

}  // namespace lakelet

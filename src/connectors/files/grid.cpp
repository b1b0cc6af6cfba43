#include "connectors/files/grid.h"

#include "base/limits.h"
#include "connectors/files/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

std::size_t filled_cells(const CellRecord& record) {
  return record.cells.size() - static_cast<std::size_t>(std::ranges::count(record.cells, ByteView()));
}

/// Up to its last value.
std::size_t extent_of(const CellRecord& record) {
  std::size_t extent = record.cells.size();
  while (record.cells[extent - 1].empty()) --extent;
  return extent;
}

/// A name that is wrapped in its cell has line ends in it.
std::string single_spaced(ByteView text) {
  std::string name;
  while (!text.empty()) {
    if (!take_any(text, {" ", "\t", "\r", "\n", no_break_space})) {
      name += text[0];
      text.remove_prefix(1);
    } else if (!name.empty() && name.back() != ' ') {
      name += ' ';
    }
  }
  return std::string(trimmed(name));
}

}  // namespace

Grid::Grid(const ReadingContext& context, const SourceFile& file)
    : settings_(context.settings),
      spelling_(context.spelling),
      file_(file),
      records_(file.format == FileFormat::xlsx ? open_sheet_records(context, file) : open_csv_records(context, file)) {
  hold_first_records();
  if (held_.empty()) return;
  if (!settings_.reading.header) next_held_ = titles_ = count_titles();
  row_ = &held_[next_held_].record;
  first_line_ = row_->line;
  empty_rows_ -= held_[next_held_].empty_rows_above;
  if (row_->cells.size() > limit::columns) {
    throw LimitError(fmt::format("{}: it has over {} columns", file.place(first_line_), limit::columns),
                     "check that the file has line ends, or " + settings_.advice({{"delimiter"}}));
  }
  if (settings_.reading.header.value_or(true)) {
    read_header();
    for (std::uint64_t i = 0; i < settings_.reading.skip_after_header && skip(); ++i) {
    }
    return;
  }
  std::size_t width = row_->cells.size();
  if (delimiter() == 0) {
    for (const HeldRecord& held : held_) width = std::max(width, held.texts.size());
  }
  for (std::size_t i = 0; i < width; ++i) {
    names_.push_back(fmt::format("column{}", i + 1));
    positions_.push_back(i);
  }
}

const CellRecord* Grid::next_with_values() {
  while (const CellRecord* record = records_->next()) {
    if (!std::ranges::all_of(record->cells, &ByteView::empty)) return record;
    if (record->cells.size() > 1) ++empty_rows_;
  }
  return nullptr;
}

void Grid::hold_first_records() {
  constexpr std::size_t most_records = 64;
  constexpr std::size_t most_bytes = 4 << 20;
  for (std::size_t bytes = 0; held_.size() < most_records && bytes < most_bytes;) {
    const CellRecord* record = next_with_values();
    if (record == nullptr) return;
    HeldRecord& held =
        held_.emplace_back(HeldRecord{{record->cells.begin(), record->cells.end()}, *record, empty_rows_});
    held.record.cells.assign(held.texts.begin(), held.texts.end());
    for (const ByteView cell : record->cells) bytes += cell.size() + sizeof cell;
  }
}

bool Grid::is_typed_cell(ByteView cell) const {
  return is_typed(spelling_.look_of(cell)) && std::ranges::any_of(cell, is_digit);
}

// The header is the first record that names all the columns of a usual row. To take a later one than the first for it,
// there must be more to show for that than its width, which an unquoted delimiter gives too.
std::size_t Grid::count_titles() const {
  std::map<std::size_t, std::size_t> extents;
  for (const HeldRecord& held : held_) ++extents[extent_of(held.record)];
  // Of those that are not rare, the widest: rows may end in empty cells.
  const std::size_t usual = std::ranges::max(extents | std::views::values);
  const auto width = std::ranges::find_if(extents | std::views::reverse, [&](const auto& one) {
                       return one.second == usual || (one.second > 1 && 4 * one.second > usual);
                     })->first;
  std::size_t used = 0;
  for (std::size_t i = 0; i < width; ++i) {
    const auto uses = [&](const HeldRecord& held) { return held.texts.size() >= width && !held.texts[i].empty(); };
    used += std::ranges::any_of(held_, uses) ? 1 : 0;
  }
  const auto header = std::ranges::find_if(held_, [&](const HeldRecord& held) {
    // pandas and R leave the column of row numbers unnamed.
    return extent_of(held.record) >= width && filled_cells(held.record) + (held.texts[0].empty() ? 1 : 0) >= used;
  });
  const auto has_typed_cell = [&](const HeldRecord& held) {
    return std::ranges::any_of(held.record.cells, [&](ByteView cell) { return is_typed_cell(cell); });
  };
  if (header == held_.begin() || header == held_.end() || has_typed_cell(*header)) return 0;
  const bool is_set_apart = header[-1].record.line + 1 < header->record.line;
  const bool are_narrow = std::all_of(held_.begin(), header, [&](const HeldRecord& held) {
    return filled_cells(held.record) <= (is_set_apart ? used - 1 : used / 2);
  });
  const bool are_titles = are_narrow && (is_set_apart || std::any_of(header + 1, held_.end(), has_typed_cell));
  return are_titles ? static_cast<std::size_t>(header - held_.begin()) : 0;
}

void Grid::read_header() {
  header_ = &held_[next_held_++].record;
  duckdb::case_insensitive_set_t seen;
  for (std::size_t i = 0; i < extent_of(*header_); ++i) {
    std::string name = single_spaced(header_->cells[i]);
    const auto has_value = [&](const HeldRecord& held) { return i < held.texts.size() && !held.texts[i].empty(); };
    if (name.empty() && i == 0 &&
        std::any_of(held_.begin() + static_cast<std::ptrdiff_t>(next_held_), held_.end(), has_value)) {
      name = "column1";
    }
    if (name.empty()) {
      unnamed_.push_back(i);
      continue;
    }
    if (!settings_.reading.header && is_typed_cell(name)) {
      fail(fmt::format("the first row may not be a header, as it holds {}", describe_cell(name)),
           settings_.advice({{"header", "true"}, {"header", "false"}, {"skip_lines"}}));
    }
    if (!seen.insert(name).second) {
      fail(fmt::format("the header has two columns named {}", name),
           "rename one, or " + settings_.advice({{"header", "false"}, {"skip_lines"}}));
    }
    names_.push_back(std::move(name));
    positions_.push_back(i);
  }
  if (names_.empty()) fail("the header has no name", settings_.advice({{"skip_lines"}}));
}

bool Grid::repeats_header() const { return header_ != nullptr && names_.size() > 1 && row_->cells == header_->cells; }

bool Grid::skip() {
  while (true) {
    row_ = next_held_ < held_.size() ? &held_[next_held_++].record : next_with_values();
    if (row_ == nullptr || !repeats_header()) return row_ != nullptr;
    ++repeated_headers_;
  }
}

bool Grid::next() {
  if (!skip()) return false;
  check_width();
  for (const std::size_t position : unnamed_) {
    if (position >= row_->cells.size() || row_->cells[position].empty()) continue;
    fail(fmt::format("{} is in column {}, which the header on line {} gives no name",
                     describe_cell(row_->cells[position]), position + 1, first_line_),
         "name it; or for lines above the header, " + settings_.advice({{"skip_lines"}}));
  }
  return true;
}

void Grid::check_width() {
  const std::size_t width = positions_.back() + 1;
  const std::size_t size = row_->cells.size();
  if (row_width_ == 0) row_width_ = size;
  if (size == width) return;
  // A delimiter at the end of a line adds an empty cell, which is harmless only if every row has it.
  if (extent_of(*row_) <= width && (delimiter() == 0 || (size > width && size == row_width_))) return;
  const std::string separated = delimiter() == 0 ? "" : fmt::format(" separated by {:?}", delimiter());
  fail(fmt::format("the row has {} {}{}, where {} on line {} has {}", size, size == 1 ? "value" : "values", separated,
                   header_ != nullptr ? "the header" : "the first row", first_line_, width),
       fmt::format(
           "fix the row{}; or for lines above or below the table, {}",
           delimiter() == 0 ? "" : ", quoting values that hold the delimiter, or " + settings_.advice({{"delimiter"}}),
           settings_.advice({{"skip_lines"}, {"skip_footer"}})));
}

void Grid::fail(const std::string& problem, const std::string& hint) const {
  throw InvalidInputError(file_.place(line()) + ": " + problem, hint);
}

void Grid::describe(Notices& notices) const {
  records_->describe(notices);
  const auto note = [&](std::uint64_t count, const char* noun, const std::string& rest) {
    if (count != 0)
      notices.push_back(fmt::format("{}: skipped {} {}{} {}", file_.name, count, noun, count == 1 ? "" : "s", rest));
  };
  if (titles_ != 0) {
    const auto title = std::ranges::find_if_not(held_[0].texts, &std::string::empty);
    note(titles_, "line", fmt::format("above the header, from {}", describe_cell(*title)));
  }
  note(empty_rows_, "row", "with no value");
  note(repeated_headers_, "row", "with the header again");
}

}  // namespace lakelet

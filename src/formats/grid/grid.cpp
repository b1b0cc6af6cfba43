#include "formats/grid/grid.h"

#include "base/limits.h"
#include "formats/values/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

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

Grid::Grid(const ReadingContext& context, const SourceFile& file, const std::optional<GridOutline>& outline)
    : settings_(context.settings),
      file_(file),
      records_(file.format == FileFormat::xlsx ? open_sheet_records(context, file) : open_csv_records(context, file)) {
  buffer_first_records();
  if (held_.empty()) return;
  const bool finds_header = !outline && !settings_.reading.header;
  outline_ = outline.value_or(GridOutline{finds_header ? count_titles(context, file, held_) : 0});
  if (outline_.titles >= held_.size()) throw_file_changed(file);
  next_held_ = outline_.titles;
  row_ = &held_[next_held_].record;
  first_line_ = row_->line;
  empty_rows_ -= held_[next_held_].empty_rows_above;
  if (row_->cells.size() > limit::columns) {
    throw LimitError(fmt::format("{}: it has over {} columns", file.place(first_line_), limit::columns),
                     "check that the file has line ends, or " + settings_.advice({{"delimiter"}}));
  }
  if (const auto value = finds_header ? find_value_cell(context, held_, next_held_) : std::nullopt) {
    fail(fmt::format("the first row may not be a header, as it holds {}", describe_cell(*value)),
         settings_.advice({{"header", "true"}, {"header", "false"}, {"skip_lines"}}));
  }
  if (settings_.reading.header.value_or(true)) {
    read_header();
    for (std::uint64_t i = 0; i < settings_.reading.skip_after_header && skip(); ++i) {
    }
    return;
  }
  std::size_t width = row_->cells.size();
  if (delimiter() == 0) {
    for (const BufferedRecord& held : held_) width = std::max(width, held.texts.size());
  }
  for (std::size_t i = 0; i < width; ++i) {
    names_.push_back(fmt::format("column{}", i + 1));
    positions_.push_back(i);
  }
}

const CellRecord* Grid::next_with_values() {
  while (const CellRecord* record = records_->next()) {
    if (!std::ranges::all_of(record->cells, &ByteView::empty)) return record;
    met_blank_ = true;
    if (record->cells.size() > 1) ++empty_rows_;
  }
  return nullptr;
}

void Grid::buffer_first_records() {
  constexpr std::size_t most_records = 64;
  constexpr std::size_t most_bytes = 4 << 20;
  for (std::size_t bytes = 0; held_.size() < most_records && bytes < most_bytes;) {
    const CellRecord* record = next_with_values();
    if (record == nullptr) return;
    const bool is_after_gap = std::exchange(met_blank_, false) ||
                              (delimiter() == 0 && !held_.empty() && held_.back().record.line + 1 < record->line);
    BufferedRecord& held = held_.emplace_back(
        BufferedRecord{{record->cells.begin(), record->cells.end()}, *record, is_after_gap, empty_rows_});
    held.record.cells.assign(held.texts.begin(), held.texts.end());
    for (const ByteView cell : record->cells) bytes += cell.size() + sizeof(ByteView);
  }
}

// A sheet does not store the empty cells at the end of its header, so there it takes most rows to show a column.
void Grid::find_unnamed_columns() {
  const auto rows =
      held_ | std::views::drop(next_held_ + std::min<std::size_t>(settings_.reading.skip_after_header, held_.size()));
  std::map<std::size_t, std::size_t> values;
  for (const BufferedRecord& held : rows) {
    for (std::size_t i = 0; i < held.texts.size(); ++i) {
      if (!held.texts[i].empty() && (i >= header_->cells.size() || header_->cells[i].empty())) ++values[i];
    }
  }
  for (const auto [position, count] : values) {
    const bool is_usual = delimiter() == 0 && count > 1 && 2 * count > rows.size();
    if (position < header_->cells.size() || is_usual) outline_.unnamed_columns.insert(position);
  }
}

void Grid::read_header() {
  header_ = &held_[next_held_++].record;
  find_unnamed_columns();
  const std::set<std::size_t>& unnamed = outline_.unnamed_columns;
  const std::size_t width = std::max(header_->cells.size(), unnamed.empty() ? 0 : *unnamed.rbegin() + 1);
  for (std::size_t i = 0; i < width; ++i) {
    std::string name = i < header_->cells.size() ? single_spaced(header_->cells[i]) : "";
    if (name.empty() && !unnamed.contains(i)) {
      unnamed_.push_back(i);
      continue;
    }
    names_.push_back(name.empty() ? fmt::format("column{}", i + 1) : std::move(name));
    positions_.push_back(i);
  }
  if (names_.size() <= unnamed.size()) fail("the header has no name", settings_.advice({{"skip_lines"}}));
}

// Files that were joined may each have begun with a byte-order mark.
bool Grid::repeats_header() const {
  if (header_ == nullptr || names_.size() == 1 || row_->cells.size() != header_->cells.size()) return false;
  ByteView first = row_->cells[0];
  take_piece(first, "\uFEFF");
  return first == header_->cells[0] &&
         std::equal(row_->cells.begin() + 1, row_->cells.end(), header_->cells.begin() + 1);
}

std::string Grid::first_place() const { return fmt::format("{} {}", delimiter() == 0 ? "row" : "line", first_line_); }

bool Grid::skip() {
  while (true) {
    row_ = next_held_ < held_.size() ? &held_[next_held_++].record : next_with_values();
    if (row_ == nullptr || !repeats_header()) return row_ != nullptr;
    ++repeated_headers_;
  }
}

bool Grid::next() {
  if (!skip()) return false;
  for (const std::size_t position : unnamed_) {
    if (position < row_->cells.size() && !row_->cells[position].empty()) outline_.unnamed_columns.insert(position);
  }
  check_width();
  return true;
}

void Grid::check_width() {
  const std::size_t width = positions_.back() + 1;
  const std::size_t size = row_->cells.size();
  if (row_width_ == 0) row_width_ = size;
  if (size == width) return;
  const bool has_headers_width = header_ != nullptr && size == header_->cells.size();
  if (has_headers_width && size == row_width_) return;
  // A delimiter at the end of a line adds an empty cell, which is harmless only if every row has it.
  if (row_->extent() <= width && (delimiter() == 0 || (size > width && size == row_width_))) return;
  const std::string separated = delimiter() == 0 ? "" : fmt::format(" separated by {:?}", delimiter());
  fail(fmt::format("the row has {} {}{}, where {} on {} has {}", size, size == 1 ? "value" : "values", separated,
                   header_ != nullptr ? "the header" : "the first row", first_place(), width),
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
  if (outline_.titles != 0) {
    const auto title = std::ranges::find_if_not(held_[0].texts, &std::string::empty);
    note(outline_.titles, "line", fmt::format("above the header, from {}", describe_cell(*title)));
  }
  for (const std::size_t position : outline_.unnamed_columns) {
    // pandas and R leave the first one unnamed as a rule.
    if (position == 0) continue;
    notices.push_back(
        fmt::format("{0}: column {1} has no name in the header, and is read as column{1}", file_.name, position + 1));
  }
  note(empty_rows_, "row", "with no value");
  note(repeated_headers_, "row", "with the header again");
}

}  // namespace lakelet

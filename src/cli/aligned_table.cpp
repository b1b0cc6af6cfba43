#include "cli/aligned_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "cli/text.h"

namespace lakelet::cli {
namespace {

constexpr std::size_t measured_rows = 10'000;

bool is_number(std::string_view type) {
  static constexpr std::array<std::string_view, 13> names{"TINYINT",  "SMALLINT",  "INTEGER",  "BIGINT",  "HUGEINT",
                                                          "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT",
                                                          "BIGNUM",   "FLOAT",     "DOUBLE"};
  return std::ranges::find(names, type) != names.end() || (type.starts_with("DECIMAL(") && type.ends_with(')'));
}

}  // namespace

AlignedTable::AlignedTable(const std::vector<Column>& columns, Output& output)
    : output_(output), held_{{{}, Style::bold}} {
  for (const Column& column : columns) {
    layouts_.push_back({.to_the_right = is_number(column.type)});
    held_.front().cells.push_back(escape_controls(column.name));
  }
}

void AlignedTable::add(Result::TextRow row, Style style) {
  ++row_count_;
  Line line{{}, style};
  for (const auto& cell : row) line.cells.push_back(cell ? escape_controls(*cell) : "NULL");
  if (held_.empty()) return print(line);
  held_.push_back(std::move(line));
  if (row_count_ == measured_rows) print_held_rows();
}

void AlignedTable::finish(const std::optional<std::string>& summary) {
  if (!held_.empty()) print_held_rows();
  if (summary == "") return;
  output_.write_lines("(" + summary.value_or(fmt::format("{} {}", row_count_, row_count_ == 1 ? "row" : "rows")) + ")",
                      Style::faint);
}

void AlignedTable::print_held_rows() {
  Line rule{{}, Style::faint};
  for (std::size_t column = 0; column < layouts_.size(); ++column) {
    std::size_t& width = layouts_[column].width;
    for (const Line& line : held_) width = std::max(width, display_width(line.cells[column]));
    rule.cells.emplace_back(width, '-');
  }
  held_.insert(held_.begin() + 1, std::move(rule));
  for (const Line& line : held_) print(line);
  held_.clear();
}

void AlignedTable::print(const Line& line) {
  std::string text;
  std::size_t end = 0;
  for (std::size_t column = 0; column < line.cells.size(); ++column) {
    const std::string& cell = line.cells[column];
    const auto [width, to_the_right] = layouts_[column];
    const std::size_t padding = width - std::min(width, display_width(cell));
    text.append(to_the_right ? padding : 0, ' ').append(cell);
    if (!cell.empty()) end = text.size();
    text.append(to_the_right ? 2 : padding + 2, ' ');
  }
  output_.write(std::string_view(text).substr(0, end), line.style);
  output_.write("\n");
}

}  // namespace lakelet::cli

#include "cli/aligned_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace lakelet::cli {
namespace {

constexpr std::size_t measured_rows = 10'000;

bool is_number(std::string_view type) {
  static constexpr std::array<std::string_view, 13> names{"TINYINT",  "SMALLINT",  "INTEGER",  "BIGINT",  "HUGEINT",
                                                          "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT",
                                                          "BIGNUM",   "FLOAT",     "DOUBLE"};
  return std::ranges::find(names, type) != names.end() || (type.starts_with("DECIMAL(") && type.ends_with(')'));
}

/// A control character would break the alignment, or be obeyed by the terminal.
std::string escape_controls(std::string_view text) {
  const auto byte = [text](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const auto named = std::string_view("\n\r\t").find(text[at]); named != std::string_view::npos) {
      escaped += {'\\', "nrt"[named]};
    } else if (byte(at) < 0x20 || byte(at) == 0x7f) {
      escaped += fmt::format("\\x{:02x}", byte(at));
    } else if (byte(at) == 0xc2 && byte(at + 1) >= 0x80 && byte(at + 1) < 0xa0) {
      escaped += fmt::format("\\u{:04x}", byte(++at));
    } else {
      escaped += text[at];
    }
  }
  return escaped;
}

/// fmt knows which characters take two columns, but tells only through the padding that it adds.
std::size_t display_width(const std::string& text) {
  const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

}  // namespace

AlignedTable::AlignedTable(const std::vector<Column>& columns, Output& output) : output_(output), held_(1) {
  for (const Column& column : columns) {
    layouts_.push_back({.to_the_right = is_number(column.type)});
    held_.front().push_back(escape_controls(column.name));
  }
}

void AlignedTable::add(Result::TextRow row) {
  ++row_count_;
  Cells cells;
  for (const auto& cell : row) cells.push_back(cell ? escape_controls(*cell) : "NULL");
  if (held_.empty()) return print(cells);
  held_.push_back(std::move(cells));
  if (row_count_ == measured_rows) print_held_rows();
}

void AlignedTable::finish() {
  if (!held_.empty()) print_held_rows();
  output_.write(fmt::format("({} {})\n", row_count_, row_count_ == 1 ? "row" : "rows"));
}

void AlignedTable::print_held_rows() {
  Cells rule;
  for (std::size_t column = 0; column < layouts_.size(); ++column) {
    std::size_t& width = layouts_[column].width;
    for (const Cells& cells : held_) width = std::max(width, display_width(cells[column]));
    rule.emplace_back(width, '-');
  }
  held_.insert(held_.begin() + 1, std::move(rule));
  for (const Cells& cells : held_) print(cells);
  held_.clear();
}

void AlignedTable::print(const Cells& cells) {
  std::string line;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const auto [width, to_the_right] = layouts_[column];
    const std::size_t padding = width - std::min(width, display_width(cells[column]));
    if (to_the_right) line.append(padding, ' ');
    line += cells[column];
    if (column + 1 < cells.size()) line.append(to_the_right ? 2 : padding + 2, ' ');
  }
  output_.write(line + '\n');
}

}  // namespace lakelet::cli

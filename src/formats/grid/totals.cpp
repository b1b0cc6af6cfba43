#include "formats/grid/totals.h"

#include "formats/values/numbers.h"
#include "formats/values/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using Amounts = std::vector<double>;

bool is_word_for_total(ByteView text) {
  if (text.ends_with(':')) text.remove_suffix(1);
  return is_any_word(text, {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtsumme",
                            "totaal", "totale"});
}

/// A sheet adds up durations too, whose terms it often has as times of day.
std::optional<double> stored_seconds(ByteView cell, CellKind kind) {
  duckdb::interval_t length{};
  const bool is_length = kind == CellKind::duration || (kind == CellKind::stored && parse_time_of_day(cell));
  if (!is_length || !duckdb::Interval::FromString(std::string(cell), length)) return std::nullopt;
  return static_cast<double>(length.micros) / duckdb::Interval::MICROS_PER_SEC;
}

struct TotalCandidate {
  TotalCandidate(const Grid& grid, const std::vector<ColumnSpelling>& spellings)
      : line(grid.line()), amounts(spellings.size()) {
    for (std::size_t i = 0; i < spellings.size(); ++i) {
      const ByteView cell = grid.cell(i);
      if (cell.empty()) continue;
      const char mark =
          grid.kind(i) == CellKind::stored || spellings[i].decimal_mark == 0 ? '.' : spellings[i].decimal_mark;
      if (const std::optional<double> seconds = stored_seconds(cell, grid.kind(i))) {
        amounts[i] = *seconds;
        ++numbers;
      } else if (const std::optional<std::string> plain = plain_number(trimmed(cell), mark)) {
        std::from_chars(plain->data(), plain->data() + plain->size(), amounts[i]);
        ++numbers;
      } else {
        const bool is_label = may_label_total(cell);
        is_labelled = is_labelled || is_label;
        if (numbers + texts++ != 0) continue;
        starts_with_label = is_label;
        says_total = is_word_for_total(cell);
      }
    }
  }

  /// In how many columns the row's amount equals the sum in `sums`. A sheet shows its total rounded to cents.
  std::size_t matches(const Amounts& sums) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      count += amounts[i] != 0 && std::abs(amounts[i] - sums[i]) <= 0.005 + 1e-9 * std::abs(sums[i]) ? 1 : 0;
    }
    return count;
  }

  void add_to(Amounts& sums) const { std::ranges::transform(sums, amounts, sums.begin(), std::plus()); }

  std::uint64_t line;
  Amounts amounts;
  std::size_t numbers = 0;
  std::size_t texts = 0;
  bool is_labelled = false;
  bool starts_with_label = false;
  /// Whether its first value is a word for total and nothing more.
  bool says_total = false;
};

}  // namespace

bool may_label_total(ByteView cell) {
  return is_word_for_total(cell.substr(0, cell.find(' '))) || is_word_for_total(cell.substr(cell.rfind(' ') + 1));
}

std::optional<std::uint64_t> find_total(const FileSettings& settings, const SourceFile& file, Grid& grid,
                                        const std::vector<ColumnSpelling>& spellings, std::uint64_t rows) {
  const auto doubt = [&](const TotalCandidate& row, const std::string& way_out) {
    return InvalidInputError(
        file.place(row.line) + ": the row may be a total, and not data",
        fmt::format("{}; to read every row, {}", way_out, settings.advice({{"skip_footer", "0"}})));
  };
  std::optional<TotalCandidate> first;
  // The sums leave out the first row if that is labelled as a total.
  Amounts sums(spellings.size());
  for (std::uint64_t number = 1; number <= rows && grid.next(); ++number) {
    const TotalCandidate row(grid, spellings);
    if (number == 1 && row.is_labelled) {
      first = row;
      continue;
    }
    const bool is_last = number == rows;
    // One row above is equal to this by chance too often.
    const std::size_t matches = number > 2 || row.says_total ? row.matches(sums) : 0;
    const bool adds_up = matches != 0 && matches + std::ranges::count(row.amounts, 0.0) == row.amounts.size();
    if (is_last && row.starts_with_label && adds_up) return row.line;
    const bool is_bare = row.texts == 0 && grid.cell(0).empty();
    if ((row.is_labelled && matches != 0) ||
        (is_last && ((row.says_total && row.numbers != 0) || (is_bare && adds_up)))) {
      throw doubt(row, "remove it; or to leave it out with what follows, " +
                           settings.advice({{"skip_footer", std::to_string(rows - number + 1)}}));
    }
    row.add_to(sums);
  }
  if (!first || rows <= 2 || first->matches(sums) == 0) return std::nullopt;
  throw doubt(*first,
              "to leave it out, " +
                  settings.advice({{"skip_after_header", std::to_string(settings.reading.skip_after_header + 1)}}));
}

}  // namespace lakelet

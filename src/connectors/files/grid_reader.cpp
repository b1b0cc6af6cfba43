// Reads CSV and Excel. A survey goes through the file again if it finds a total, or numbers or dates spelled another
// way.
#include <charconv>
#include <utf8proc_wrapper.hpp>

#include "connectors/files/cell_writer.h"
#include "connectors/files/format_reader.h"
#include "connectors/files/grid.h"
#include "connectors/files/habits.h"
#include "connectors/files/numbers.h"
#include "connectors/files/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

/// The same for "Order ID", "order_id" and "OrderId", and however its accents are encoded.
std::string loose_name(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> composed(duckdb::Utf8Proc::Normalize(name.data(), name.size()),
                                                             std::free);
  std::string loose = duckdb::StringUtil::Lower(composed ? composed.get() : name);
  std::erase_if(loose, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return loose;
}

bool is_label_of_total(ByteView cell) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return is_any_word(cell, {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"});
}

class GridReader final : public FormatReader {
 public:
  GridReader(const ReadingContext& context, const SourceFile& file)
      : context_(context), settings_(context.settings), file_(file) {}

  Shape survey(Notices& notices) override {
    layout_ = {};
    const std::optional<std::uint64_t> footer = settings_.reading.skip_footer;
    if (footer.value_or(0) != 0) layout_.rows = std::max(count_rows(), *footer) - *footer;
    Grid grid(context_, file_);
    if (!grid.names().empty()) name_columns(grid.names(), notices);
    layout_.habits.resize(layout_.names.size());
    HabitFinder finder(settings_, file_, layout_.names.size());
    Shape row = look_through(grid, &finder);
    grid.describe(notices);

    std::vector<ColumnHabit> habits = finder.decide(
        row, grid.delimiter() == ';', [&](const std::string& name) { return context_.is_text(name); }, notices);
    bool has_changed = habits != layout_.habits;
    layout_.habits = std::move(habits);
    if (!footer && rows_ > 1 && (total_label_ || last_starts_empty_)) has_changed = drop_total(notices) || has_changed;
    if (has_changed) {
      Grid again(context_, file_);
      row = look_through(again, nullptr);
    }
    check_for_units(row);
    context_.layouts[file_.name] = layout_;
    return row;
  }

  void read(const Fields& columns, const RowVisitor& visit) override {
    if (Notices ignored; !context_.layouts.contains(file_.name)) survey(ignored);
    layout_ = context_.layouts.at(file_.name);
    const CellWriter writer(context_.workspace.context, context_.spelling);
    duckdb::case_insensitive_map_t<std::size_t> positions;
    for (const std::string& name : layout_.names) positions.emplace(name, positions.size());
    std::vector<std::size_t> sources;
    for (const Field& column : columns)
      sources.push_back(positions.contains(column.name) ? positions[column.name] : SIZE_MAX);

    Grid grid(context_, file_);
    if (grid.names().size() != layout_.names.size()) throw_file_changed(file_);
    RowBatch batch(columns, visit);
    for (std::uint64_t rows = 0; rows != layout_.rows && grid.next(); ++rows) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const ByteView cell = sources[i] != SIZE_MAX ? grid.cell(sources[i]) : ByteView();
        if (is_null(cell)) {
          duckdb::FlatVector::SetNull(batch.column(i), batch.row(), true);
        } else if (!writer.write(cell, habit_of(grid, sources[i]), batch.column(i), batch.row())) {
          throw_misfit(settings_, file_.place(grid.line()), cell, columns[i].name, columns[i].type);
        }
      }
      batch.end_row(grid.line());
    }
    batch.flush();
  }

 private:
  bool is_null(ByteView cell) const { return cell.empty() || context_.spelling.is_null(cell); }
  ColumnHabit habit_of(const Grid& grid, std::size_t column) const {
    return grid.is_stored(column) ? ColumnHabit() : layout_.habits[column];
  }

  std::uint64_t count_rows() const {
    std::uint64_t rows = 0;
    for (Grid grid(context_, file_); grid.skip();) ++rows;
    return rows;
  }

  /// A name that is new, but for its spacing is that of a known column which this file lacks, stands for that column.
  void name_columns(const std::vector<std::string>& own, Notices& notices) {
    const duckdb::case_insensitive_set_t present(own.begin(), own.end());
    std::multimap<std::string, std::string> absent;
    for (const auto& [name, type] : context_.known_columns) {
      if (!present.contains(name)) absent.emplace(loose_name(name), name);
    }
    for (const std::string& name : own) {
      const bool is_respelt =
          !context_.known_columns.contains(name) && !absent.empty() && absent.count(loose_name(name)) == 1;
      layout_.names.push_back(is_respelt ? absent.extract(loose_name(name)).mapped() : name);
      if (is_respelt)
        notices.push_back(fmt::format("{}: column {} is read as {}", file_.name, name, layout_.names.back()));
    }
  }

  Shape look_through(Grid& grid, HabitFinder* finder) {
    Shape row;
    for (const std::string& name : layout_.names) row.members.push_back({name});
    for (rows_ = 0; rows_ != layout_.rows && grid.next(); ++rows_) {
      if (rows_ == 0) first_looks_.assign(row.members.size(), Look::missing);
      total_label_ = false;
      for (std::size_t i = 0; i < row.members.size(); ++i) {
        const ByteView cell = grid.cell(i);
        if (is_null(cell)) continue;
        const Look look = context_.spelling.look_of(cell, habit_of(grid, i));
        row.members[i].see(look, cell, file_, grid.line());
        if (finder != nullptr && !grid.is_stored(i)) finder->see(i, cell, look, grid.line());
        if (rows_ == 0) first_looks_[i] = look;
        total_label_ = total_label_ || (look == Look::text && is_label_of_total(cell));
      }
      last_starts_empty_ = grid.cell(0).empty();
    }
    return row;
  }

  std::optional<double> number_in(const Grid& grid, std::size_t column) const {
    const char mark = habit_of(grid, column).decimal_mark;
    const std::optional<std::string> plain = plain_number(trimmed(grid.cell(column)), mark != 0 ? mark : '.');
    double value = 0;
    if (!plain || std::from_chars(plain->data(), plain->data() + plain->size(), value).ec != std::errc())
      return std::nullopt;
    return value;
  }

  /// The last row is a total if it says so and adds a column up. If it does just one of those, the user must tell.
  bool drop_total(Notices& notices) {
    Grid grid(context_, file_);
    std::vector<double> sums(layout_.names.size());
    for (std::uint64_t row = 1; grid.next() && row < rows_; ++row) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += number_in(grid, i).value_or(0);
    }
    std::size_t totals = 0;
    std::size_t others = 0;
    std::size_t numbers = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const std::optional<double> last = number_in(grid, i);
      // A sheet shows its total rounded to cents.
      const bool adds_up = last && *last != 0 && std::abs(*last - sums[i]) <= 0.005 + 1e-9 * std::abs(sums[i]);
      numbers += last ? 1 : 0;
      totals += adds_up ? 1 : 0;
      others += adds_up || grid.cell(i).empty() ? 0 : 1;
    }
    const std::string place = file_.place(grid.line());
    if (total_label_ && totals != 0 && totals == numbers) {
      notices.push_back(place + ": skipped the last row, which is the total of the others");
      layout_.rows = rows_ - 1;
      return true;
    }
    const bool may_be_total =
        total_label_ ? others - (numbers - totals) == 1 && numbers != 0 : rows_ > 2 && totals != 0 && others == 0;
    if (!may_be_total) return false;
    throw InvalidInputError(
        place + ": the last row may be a total, and not data",
        fmt::format("to leave it out, {}; with 0, it is data", settings_.advice({{"skip_footer", "1"}})));
  }

  void check_for_units(const Shape& row) const {
    if (std::ranges::any_of(first_looks_, is_typed)) return;
    for (std::size_t i = 0; i < first_looks_.size(); ++i) {
      const Shape& column = row.members[i];
      const auto typed = std::span(column.sightings).first(static_cast<std::size_t>(Look::missing));
      const Sightings& words = column[Look::text];
      if (first_looks_[i] != Look::text || words.count != 1 || std::ranges::none_of(typed, &Sightings::count) ||
          column[Look::code].count != 0 || context_.is_text(column.name)) {
        continue;
      }
      throw InvalidInputError(
          fmt::format("{}: the row may be units or a second header, as {} is the only text in column {}", words.place,
                      words.value, column.name),
          fmt::format(
              "to leave it out, {}; if it is data, {}",
              settings_.advice({{"skip_after_header", std::to_string(settings_.reading.skip_after_header + 1)}}),
              settings_.type_advice(column.name, "VARCHAR")));
    }
  }

  const ReadingContext& context_;
  const FileSettings& settings_;
  const SourceFile& file_;
  GridLayout layout_;

  /// Of the last look through the file.
  std::uint64_t rows_ = 0;
  std::vector<Look> first_looks_;
  bool total_label_ = false;
  bool last_starts_empty_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> open_grid_reader(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<GridReader>(context, file);
}

}  // namespace lakelet

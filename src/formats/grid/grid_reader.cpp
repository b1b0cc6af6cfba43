// Reads CSV and Excel. A survey goes through the file again if it finds a total, numbers or dates spelled another
// way, or a late value under no name.
#include <unicode/unistr.h>

#include <utf8proc_wrapper.hpp>

#include "formats/distinct_names.h"
#include "formats/format_reader.h"
#include "formats/grid/grid.h"
#include "formats/grid/totals.h"
#include "formats/type_fit.h"
#include "formats/values/cell_writer.h"
#include "formats/values/spelling_evidence.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

/// A key that is the same for "Order ID", "order_id" and "OrderId", and however accents are encoded.
std::string loose_name(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> composed(duckdb::Utf8Proc::Normalize(name.data(), name.size()),
                                                             std::free);
  std::string loose;
  icu::UnicodeString::fromUTF8(composed ? composed.get() : name).foldCase().toUTF8String(loose);
  std::erase_if(loose, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return loose;
}

class GridReader final : public FormatReader {
 public:
  GridReader(const ReadingContext& context, const SourceFile& file)
      : context_(context), settings_(context.settings), file_(file) {}

  Shape survey(Notices& notices) override {
    Grid grid(context_, file_);
    Notices own;
    std::optional<Shape> row = survey_grid(grid, own);
    if (!row) {
      Grid wider(context_, file_, grid.outline());
      own.clear();
      row = survey_grid(wider, own);
    }
    if (!row) throw_file_changed(file_);
    notices.insert(notices.end(), own.begin(), own.end());
    context_.grid_layouts[file_.name] = layout_;
    return std::move(*row);
  }

  void read(const Fields& columns, const RowVisitor& visit) override {
    if (Notices ignored; !context_.grid_layouts.contains(file_.name)) survey(ignored);
    layout_ = context_.grid_layouts.at(file_.name);
    const CellWriter writer(context_.workspace.context, context_.spelling);
    duckdb::case_insensitive_map_t<std::size_t> positions;
    for (const std::string& name : layout_.names) positions.emplace(name, positions.size());
    std::vector<std::size_t> sources;
    for (const Field& column : columns)
      sources.push_back(positions.contains(column.name) ? positions[column.name] : SIZE_MAX);

    Grid grid(context_, file_, layout_.outline);
    if (grid.names().size() != layout_.names.size()) throw_file_changed(file_);
    RowBatch batch(columns, visit);
    for (std::uint64_t rows = 0; rows != layout_.rows && grid.next(); ++rows) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const ByteView cell = sources[i] != SIZE_MAX ? grid.cell(sources[i]) : ByteView();
        if (is_null(cell)) {
          FlatVector::SetNull(batch.column(i), batch.row(), true);
        } else if (!writer.write(cell, spelling_of(grid, sources[i]), batch.column(i), batch.row())) {
          throw_type_mismatch(settings_, file_.place(grid.line()), cell, columns[i].name, columns[i].type,
                              spelling_of(grid, sources[i]));
        }
      }
      batch.end_row(grid.line());
    }
    batch.flush();
  }

 private:
  /// Surveys the rows. None if a late row shows a column that the grid lacks, so that a wider grid is needed.
  std::optional<Shape> survey_grid(Grid& grid, Notices& notices) {
    layout_ = {grid.outline()};
    const std::optional<std::uint64_t> footer = settings_.reading.skip_footer;
    if (footer.value_or(0) != 0) layout_.rows = std::max(count_rows(), *footer) - *footer;
    name_columns(grid.names(), notices);
    layout_.spellings.resize(layout_.names.size());
    SpellingEvidence evidence(context_, file_, layout_.names.size());
    Shape row = survey_rows(grid, &evidence);
    if (grid.outline() != layout_.outline) return std::nullopt;
    grid.describe(notices);

    std::vector<ColumnSpelling> spellings = evidence.decide(row, grid.delimiter(), notices);
    bool has_changed = spellings != layout_.spellings;
    layout_.spellings = std::move(spellings);
    if (!footer && rows_ > 1 && (total_label_ || last_starts_empty_)) {
      Grid again(context_, file_, layout_.outline);
      if (const auto line = find_total(settings_, file_, again, layout_.spellings, rows_)) {
        notices.push_back(file_.place(*line) + ": skipped the last row, which is the total of the others");
        layout_.rows = rows_ - 1;
        has_changed = true;
      }
    }
    if (has_changed) {
      Grid again(context_, file_, layout_.outline);
      row = survey_rows(again, nullptr);
    }
    check_for_units(row);
    for (std::size_t i = 0; i < row.members.size(); ++i) {
      const Shape& column = row.members[i];
      layout_.spellings[i].fits_double =
          column.too_precise.count == 0 && other_looks(column, looks_held_by(LogicalType::DOUBLE)).empty();
    }
    return row;
  }

  bool is_null(ByteView cell) const { return cell.empty() || context_.spelling.is_null(cell); }
  ColumnSpelling spelling_of(const Grid& grid, std::size_t column) const {
    return grid.kind(column) == CellKind::stored ? ColumnSpelling() : layout_.spellings[column];
  }

  std::uint64_t count_rows() const {
    std::uint64_t rows = 0;
    for (Grid grid(context_, file_); grid.skip();) ++rows;
    return rows;
  }

  /// Names the columns. A new name that differs only in spacing from a known one that this file lacks stands for it.
  void name_columns(const std::vector<std::string>& header, Notices& notices) {
    const auto known = context_.known_columns | std::views::keys;
    const std::vector<std::string> own = distinct_names(header, {known.begin(), known.end()});
    const duckdb::case_insensitive_set_t present(own.begin(), own.end());
    std::multimap<std::string, std::string> absent;
    for (const auto& [name, type] : context_.known_columns) {
      if (!present.contains(name)) absent.emplace(loose_name(name), name);
    }
    for (std::size_t i = 0; i < own.size(); ++i) {
      const std::string& name = own[i];
      const bool is_respelt =
          !context_.known_columns.contains(name) && !absent.empty() && absent.count(loose_name(name)) == 1;
      layout_.names.push_back(is_respelt ? absent.extract(loose_name(name)).mapped() : name);
      if (layout_.names.back() == header[i]) continue;
      const char* which = std::ranges::count(std::span(header).first(i), header[i]) != 0 ? "a further " : "";
      notices.push_back(
          fmt::format("{}: {}column {} is read as {}", file_.name, which, header[i], layout_.names.back()));
    }
  }

  Shape survey_rows(Grid& grid, SpellingEvidence* evidence) {
    Shape row;
    for (const std::string& name : layout_.names) row.members.push_back({name});
    for (rows_ = 0; rows_ != layout_.rows && grid.next(); ++rows_) {
      if (rows_ == 0) first_looks_.assign(row.members.size(), Look::missing);
      for (std::size_t i = 0; i < row.members.size(); ++i) {
        const ByteView cell = grid.cell(i);
        if (is_null(cell)) continue;
        const CellKind kind = grid.kind(i);
        const Appearance value = kind == CellKind::duration ? Appearance{Look::duration}
                                 : kind == CellKind::text
                                     ? context_.spelling.appearance_of_string(cell, layout_.spellings[i].day_order)
                                     : context_.spelling.appearance_of(cell, spelling_of(grid, i));
        const Look look = value.look;
        row.members[i].see(value, cell, file_, grid.line());
        if (evidence != nullptr && kind == CellKind::spelled) evidence->see(i, cell, look, grid.line());
        if (rows_ == 0) first_looks_[i] = look;
        total_label_ = total_label_ || (look == Look::text && may_label_total(cell));
      }
      last_starts_empty_ = grid.cell(0).empty();
    }
    return row;
  }

  void check_for_units(const Shape& row) const {
    if (std::ranges::any_of(first_looks_, is_typed)) return;
    for (std::size_t i = 0; i < first_looks_.size(); ++i) {
      const Shape& column = row.members[i];
      const auto typed = std::span(column.sightings).first(static_cast<std::size_t>(Look::missing));
      const Occurrences& words = column[Look::text];
      if (first_looks_[i] != Look::text || words.count != 1 || std::ranges::none_of(typed, &Occurrences::count) ||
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

  /// What the last pass through the file found.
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

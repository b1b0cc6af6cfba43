// Reads CSV as a header and rows of its width. Only lines that hold no value are passed over.
#include "connectors/files/cell_writer.h"
#include "connectors/files/csv_records.h"
#include "connectors/files/format_reader.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

class CsvReader final : public FormatReader {
 public:
  CsvReader(const ReadingContext& context, const SourceFile& file)
      : context_(context), file_(file), records_(file, context.settings, context.workspace.cancellation) {
    if (!next_record()) return;
    first_line_ = records_.line();
    if (context.settings.header.value_or(true)) {
      read_header();
      return;
    }
    for (std::size_t i = 1; i <= records_.cells().size(); ++i) names_.push_back(fmt::format("column{}", i));
    holds_row_ = true;
  }

  Shape survey(Notices& notices) override {
    Shape row;
    for (const std::string& name : names_) row.members.push_back({name});
    std::uint64_t total_line = 0;
    while (next_row()) {
      for (std::size_t i = 0; i < names_.size(); ++i) {
        const ByteView cell = records_.cells()[i];
        if (!is_null(cell)) row.members[i].see(context_.spelling.look_of(cell), cell, file_, records_.line());
      }
      total_line = same_name(records_.cells()[0], "total") ? records_.line() : 0;
    }
    if (total_line != 0) {
      notices.push_back(file_.place(total_line) + ": the last row looks like a total, and is read as data");
    }
    if (empty_rows_ != 0) notices.push_back(fmt::format("{}: rows with no value skipped: {}", file_.name, empty_rows_));
    return row;
  }

  void read(const Fields& columns, const RowVisitor& visit) override {
    const CellWriter writer(context_.workspace.context, context_.spelling);
    std::vector<std::size_t> sources;
    for (const Field& column : columns) {
      const auto found = std::ranges::find_if(names_, [&](const auto& name) { return same_name(name, column.name); });
      sources.push_back(static_cast<std::size_t>(found - names_.begin()));
    }
    RowBatch batch(columns, visit);
    while (next_row()) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const ByteView cell = sources[i] < names_.size() ? records_.cells()[sources[i]] : ByteView();
        if (is_null(cell)) {
          duckdb::FlatVector::SetNull(batch.column(i), batch.row(), true);
        } else if (!writer.write(cell, batch.column(i), batch.row())) {
          throw_misfit(context_.settings, file_.place(records_.line()), cell, columns[i].name, columns[i].type);
        }
      }
      batch.end_row(records_.line());
    }
    batch.flush();
  }

 private:
  bool is_null(ByteView cell) const { return cell.empty() || context_.spelling.is_null(cell); }

  [[noreturn]] void fail(const std::string& problem, const std::string& advice) const {
    throw InvalidInputError(file_.place(records_.line()) + ": " + problem,
                            advice + " in " + context_.settings.section());
  }

  bool next_record() {
    while (records_.next()) {
      if (!std::ranges::all_of(records_.cells(), &ByteView::empty)) return true;
      if (records_.cells().size() == names_.size()) ++empty_rows_;
    }
    return false;
  }

  void read_header() {
    names_.assign(records_.cells().begin(), records_.cells().end());
    while (names_.back().empty()) names_.pop_back();
    // pandas and R leave the column of row numbers unnamed.
    if (names_[0].empty()) names_[0] = "column1";
    duckdb::case_insensitive_set_t seen;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (names_[i].empty()) {
        fail(fmt::format("column {} of the header has no name", i + 1),
             "name it; for lines above the header, set skip_lines");
      }
      if (!context_.settings.header && context_.spelling.look_of(names_[i]) < Look::placeholder &&
          std::ranges::any_of(names_[i], [](char letter) { return letter >= '0' && letter <= '9'; })) {
        fail(fmt::format("the first row may not be a header, as it holds {}", describe_cell(names_[i])),
             "set header = true or header = false, or skip_lines for lines above the header,");
      }
      if (!seen.insert(names_[i]).second) {
        fail(fmt::format("the header has two columns named {}", names_[i]), "rename one, or set header = false");
      }
    }
  }

  bool next_row() {
    if (!std::exchange(holds_row_, false) && !next_record()) return false;
    // A delimiter at the end of a line adds an empty cell, which is harmless only if every row has it.
    const std::vector<ByteView>& cells = records_.cells();
    if (row_width_ == 0) row_width_ = cells.size();
    if (cells.size() == names_.size()) return true;
    if (cells.size() > names_.size() && cells.size() == row_width_ &&
        std::ranges::all_of(std::span(cells).subspan(names_.size()), &ByteView::empty)) {
      return true;
    }
    fail(fmt::format("the row has {} {} separated by {:?}, where {} on line {} has {}", cells.size(),
                     cells.size() == 1 ? "value" : "values", records_.delimiter(),
                     context_.settings.header.value_or(true) ? "the header" : "the first row", first_line_,
                     names_.size()),
         "fix the row, quoting values that hold the delimiter; or set delimiter, or skip_lines for a title above the "
         "header,");
  }

  const ReadingContext& context_;
  const SourceFile& file_;
  CsvRecords records_;
  std::vector<std::string> names_;
  std::uint64_t first_line_ = 0;
  /// The current record is a row that `next_row` has yet to give.
  bool holds_row_ = false;
  std::size_t row_width_ = 0;
  std::uint64_t empty_rows_ = 0;
};

}  // namespace

std::unique_ptr<FormatReader> open_csv_reader(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<CsvReader>(context, file);
}

}  // namespace lakelet

// Chooses a workbook's sheet, and streams its rows.
#include <deque>

#include "base/limits.h"
#include "formats/grid/records.h"
#include "formats/values/scanning.h"
#include "formats/xlsx/stored_values.h"
#include "formats/xlsx/workbook.h"
#include "lakelet/error.h"

namespace lakelet {
namespace xlsx {
namespace {

/// A column's name in the sheet, such as "AB" for 27.
std::string column_letters(std::size_t column) {
  return (column < 26 ? "" : column_letters(column / 26 - 1)) + static_cast<char>('A' + column % 26);
}

class SheetRows final : private XmlVisitor {
 public:
  SheetRows(WorkbookArchive& archive, const Workbook& workbook, const SheetEntry& sheet, const SourceFile& file)
      : archive_(archive), workbook_(workbook), file_(file), part_(archive, sheet.part, *this) {}

  /// The next row that has a value. Null at the end.
  const CellRecord* next() {
    while (ready_.empty() && part_.advance()) {
    }
    if (ready_.empty()) return nullptr;
    given_ = std::move(ready_.front());
    ready_.pop_front();
    record_.line = given_.number;
    record_.cells.assign(given_.cells.back().column + 1, {});
    record_.kinds.assign(record_.cells.size(), CellKind::spelled);
    for (const Cell& cell : given_.cells) {
      record_.cells[cell.column] = trimmed(cell.shared != nullptr ? *cell.shared : cell.text);
      record_.kinds[cell.column] = cell.kind;
    }
    return &record_;
  }

  /// Refuses the row that `next` gave if it has a formula that was never calculated. Skipped rows may have those.
  void check_row() const {
    for (const Cell& cell : given_.cells) {
      if (!cell.awaits_calculation) continue;
      throw InvalidInputError(fmt::format("{}: the formula in column {} has never been calculated",
                                          file_.place(given_.number), column_letters(cell.column)),
                              "open the workbook in a spreadsheet program, and save it");
    }
  }

 private:
  struct Cell {
    std::size_t column = 0;
    std::string text{};
    const std::string* shared = nullptr;
    CellKind kind = CellKind::spelled;
    bool awaits_calculation = false;
  };
  struct Row {
    std::uint64_t number = 0;
    std::vector<Cell> cells{};
  };

  void open(ByteView name, const Attributes& attributes) override {
    inline_text_.open(name);
    if (name == "row") {
      row_ = {whole_number(attributes["r"]).value_or(row_.number + 1)};
      next_column_ = 0;
    } else if (name == "c") {
      std::size_t column = 0;
      for (const char written : attributes["r"].substr(0, 4)) {
        const char letter = StringUtil::CharacterToUpper(written);
        if (letter >= 'A' && letter <= 'Z') column = column * 26 + static_cast<std::size_t>(letter - 'A' + 1);
      }
      if (column == 0) column = next_column_ + 1;
      if (column <= next_column_ || column > limit::columns)
        archive_.fail(fmt::format("the cells of row {} are out of order", row_.number));
      next_column_ = column;
      type_ = attributes["t"];
      style_ = whole_number(attributes["s"]).value_or(0);
      value_.reset();
      has_formula_ = false;
    } else if (name == "f") {
      has_formula_ = true;
    }
  }

  void close(ByteView name, const std::string& text) override {
    inline_text_.close(name, text);
    if (name == "v") value_ = text;
    if (name == "c" && next_column_ != 0) add_cell();
    if (name == "row" && !row_.cells.empty()) ready_.push_back({row_.number, std::exchange(row_.cells, {})});
  }

  /// A library that cannot calculate a formula leaves out its value, or puts 0 there and asks for a calculation.
  bool awaits_calculation() const {
    if (!has_formula_ || type_ == "inlineStr") return false;
    if (!value_ || type_ == "str") return !value_;
    const ByteView value = without_white_space(*value_);
    return value.empty() ||
           (workbook_.awaits_calculation && type_ != "s" && value.find_first_not_of("0.") == ByteView::npos);
  }

  void add_cell() {
    Cell cell{.column = next_column_ - 1, .text = inline_text_.take(), .awaits_calculation = awaits_calculation()};
    const NumberFormat format = style_ < workbook_.formats.size() ? workbook_.formats[style_] : NumberFormat();
    if (format.kind == NumberFormat::Kind::text) cell.kind = CellKind::text;
    if (cell.awaits_calculation) {
      cell.text = "=";
    } else if (cell.text.empty() || type_ != "inlineStr") {
      const ByteView text = value_ ? ByteView(*value_) : ByteView();
      if (!(type_ == "str" ? text : without_white_space(text)).empty()) read_value(text, format, cell);
    }
    if (cell.text.empty() && cell.shared == nullptr) return;
    row_.cells.push_back(std::move(cell));
  }

  void read_value(ByteView text, const NumberFormat& format, Cell& cell) const {
    const ByteView value = without_white_space(text);
    const auto refuse = [&](const char* expected) {
      archive_.fail(fmt::format("the cell {}{} holds {}, which is not {}", column_letters(cell.column), row_.number,
                                describe_cell(value), expected));
    };
    if (type_ == "s") {
      const std::uint64_t index = whole_number(value).value_or(workbook_.shared_texts.size());
      if (index >= workbook_.shared_texts.size()) refuse("the number of one of its texts");
      cell.shared = &workbook_.shared_texts[index];
    } else if (type_ == "b") {
      if (!truth_value(value).has_value()) refuse("true or false");
      cell.text = truth_value(value) == true ? "true" : "false";
    } else if (type_.empty() || type_ == "n" || type_ == "d") {
      StoredValue stored =
          type_ == "d" ? spell_stored_iso(value) : spell_stored_number(value, format, workbook_.counts_from_1904);
      cell.text = std::move(stored.text);
      cell.kind = stored.is_duration ? CellKind::duration : CellKind::stored;
    } else {
      cell.text = unescape_text(text);
    }
  }

  WorkbookArchive& archive_;
  const Workbook& workbook_;
  const SourceFile& file_;
  XmlPart part_;
  std::deque<Row> ready_;
  Row given_;
  CellRecord record_;

  /// The row and the cell that are being parsed.
  Row row_;
  std::size_t next_column_ = 0;
  std::string type_;
  std::uint64_t style_ = 0;
  std::optional<std::string> value_;
  bool has_formula_ = false;
  RichText inline_text_;
};

class SheetRecords final : public CellRecords {
 public:
  SheetRecords(const ReadingContext& context, const SourceFile& file)
      : settings_(context.settings),
        file_(file),
        archive_(file, context.workspace.cancellation),
        workbook_(Workbook::read(archive_)),
        sheet_(choose_sheet()),
        rows_(archive_, workbook_, sheet_, file) {}

  const CellRecord* next() override {
    const CellRecord* record = rows_.next();
    while (record != nullptr && record->line <= settings_.reading.skip_lines) record = rows_.next();
    if (record != nullptr) rows_.check_row();
    return record;
  }
  char delimiter() const override { return 0; }
  void describe(Notices& notices) const override {
    if (workbook_.sheets.size() == 1 || !settings_.reading.sheet.empty()) return;
    notices.push_back(fmt::format("{}: read the sheet {:?}, and no other", file_.name, sheet_.name));
  }

 private:
  enum class Content : std::uint8_t { nothing, notes, table };

  /// A sheet counts as a table if it has two rows of two values.
  Content content_of(const SheetEntry& sheet) {
    constexpr int most_rows = 100;
    if (sheet.is_hidden) return Content::nothing;
    SheetRows rows(archive_, workbook_, sheet, file_);
    int count = 0;
    for (int wide_rows = 0; count < most_rows; ++count) {
      const CellRecord* row = rows.next();
      if (row == nullptr) break;
      if (row->filled() > 1 && ++wide_rows == 2) return Content::table;
    }
    if (count == most_rows) return Content::table;
    return count == 0 ? Content::nothing : Content::notes;
  }

  const SheetEntry& choose_sheet() {
    const std::string& wanted = settings_.reading.sheet;
    std::vector<std::string> names;
    std::map<Content, std::vector<const SheetEntry*>> found;
    for (const SheetEntry& sheet : workbook_.sheets) {
      if (wanted.empty() ? workbook_.sheets.size() == 1 : same_name(sheet.name, wanted)) return sheet;
      names.push_back(fmt::format("{:?}", sheet.name));
      if (wanted.empty()) found[content_of(sheet)].push_back(&sheet);
    }
    if (!wanted.empty()) {
      throw InvalidInputError(fmt::format("{} has no sheet named {:?}", file_.name, wanted),
                              fmt::format("its sheets are {}", fmt::join(names, ", ")));
    }
    const auto& [content, sheets] = *found.rbegin();
    if (sheets.size() == 1 || content == Content::nothing) return *sheets[0];
    throw InvalidInputError(
        fmt::format("{} has several sheets that may hold the table: {}", file_.name, fmt::join(names, ", ")),
        settings_.advice({{"sheet", fmt::format("{:?}", sheets[0]->name)}}) + ", or another of them");
  }

  const FileSettings& settings_;
  const SourceFile& file_;
  WorkbookArchive archive_;
  Workbook workbook_;
  const SheetEntry& sheet_;
  SheetRows rows_;
};

}  // namespace
}  // namespace xlsx

std::unique_ptr<CellRecords> open_sheet_records(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<xlsx::SheetRecords>(context, file);
}

}  // namespace lakelet

// Chooses a workbook's sheet, and streams its rows.
#include <deque>

#include "base/limits.h"
#include "connectors/files/records.h"
#include "connectors/files/scanning.h"
#include "connectors/files/xlsx/workbook.h"
#include "lakelet/error.h"

namespace lakelet {
namespace xlsx {
namespace {

class SheetRows final : private XmlVisitor {
 public:
  SheetRows(WorkbookArchive& archive, const Workbook& workbook, const SheetEntry& sheet, const SourceFile& file)
      : archive_(archive), workbook_(workbook), file_(file), part_(archive, sheet.part, *this) {}

  /// Only rows that have a value.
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

 private:
  struct Cell {
    std::size_t column = 0;
    std::string text{};
    const std::string* shared = nullptr;
    CellKind kind = CellKind::spelled;
  };
  struct Row {
    std::uint64_t number = 0;
    std::vector<Cell> cells{};
  };

  void open(ByteView name, const Attributes& attributes) override {
    inline_text_.open(name);
    if (name == "row") {
      row_ = {attributes["r"].empty() ? row_.number + 1 : whole_number(attributes["r"])};
      next_column_ = 0;
    } else if (name == "c") {
      std::size_t column = 0;
      for (const char letter : attributes["r"].substr(0, 4)) {
        if (letter >= 'A' && letter <= 'Z') column = column * 26 + static_cast<std::size_t>(letter - 'A' + 1);
      }
      if (column == 0) column = next_column_ + 1;
      if (column <= next_column_ || column > limit::columns)
        archive_.fail(fmt::format("the cells of row {} are out of order", row_.number));
      next_column_ = column;
      type_ = attributes["t"];
      style_ = whole_number(attributes["s"]);
      value_.clear();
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

  void add_cell() {
    Cell cell{next_column_ - 1, inline_text_.take()};
    if (has_formula_ && (value_.empty() || (value_ == "0" && workbook_.awaits_calculation)) && type_ != "str" &&
        type_ != "inlineStr") {
      throw InvalidInputError(
          fmt::format("{}: the formula in column {} has never been calculated", file_.place(row_.number), next_column_),
          "open the workbook in a spreadsheet program, and save it");
    }
    const NumberFormat format = style_ < workbook_.formats.size() ? workbook_.formats[style_] : NumberFormat();
    if (format.is_text()) cell.kind = CellKind::text;
    if (value_.empty()) {
      if (cell.text.empty()) return;
    } else if (type_ == "s") {
      if (whole_number(value_) >= workbook_.shared_texts.size()) archive_.fail("a cell refers to a text that it lacks");
      cell.shared = &workbook_.shared_texts[whole_number(value_)];
    } else if (type_ == "b") {
      cell.text = value_ == "1" || value_ == "true" ? "true" : "false";
    } else if (type_.empty() || type_ == "n") {
      cell.text = format.spell(value_, workbook_.counts_from_1904);
      cell.kind = CellKind::stored;
    } else {
      cell.text = unescape_text(value_);
    }
    row_.cells.push_back(std::move(cell));
  }

  WorkbookArchive& archive_;
  const Workbook& workbook_;
  const SourceFile& file_;
  XmlPart part_;
  std::deque<Row> ready_;
  Row given_;
  CellRecord record_;

  /// What is being parsed.
  Row row_;
  std::size_t next_column_ = 0;
  std::string type_;
  std::uint64_t style_ = 0;
  std::string value_;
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
    return record;
  }
  char delimiter() const override { return 0; }
  void describe(Notices& notices) const override {
    if (workbook_.sheets.size() == 1 || !settings_.reading.sheet.empty()) return;
    notices.push_back(fmt::format("{}: read the sheet {:?}, and no other", file_.name, sheet_.name));
  }

 private:
  enum class Content : std::uint8_t { nothing, notes, table };

  /// A table has two rows of two values.
  Content content_of(const SheetEntry& sheet) {
    constexpr int most_rows = 100;
    if (sheet.is_hidden) return Content::nothing;
    SheetRows rows(archive_, workbook_, sheet, file_);
    int count = 0;
    for (int wide_rows = 0; count < most_rows; ++count) {
      const CellRecord* row = rows.next();
      if (row == nullptr) break;
      if (std::ssize(row->cells) - std::ranges::count(row->cells, ByteView()) > 1 && ++wide_rows == 2)
        return Content::table;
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

#include "connectors/files/xlsx/workbook.h"

#include <charconv>
#include <utf8proc_wrapper.hpp>

#include "lakelet/error.h"

namespace lakelet::xlsx {
namespace {

namespace fs = std::filesystem;

/// The parts that one part refers to.
class Relations final : private XmlVisitor {
 public:
  Relations(WorkbookArchive& archive, const fs::path& owner) : folder_(owner.parent_path()) {
    XmlPart(archive, folder_ / "_rels" / (owner.filename().string() + ".rels"), *this).visit_all();
  }

  /// By the last word of their type, such as "worksheet", and then by id.
  std::map<std::string, std::map<std::string, std::string>> parts;

 private:
  void open(ByteView name, const Attributes& attributes) override {
    if (name != "Relationship") return;
    const fs::path part = (folder_ / attributes["Target"]).lexically_normal().relative_path();
    parts[fs::path(attributes["Type"]).filename()].emplace(attributes["Id"], part);
  }

  fs::path folder_;
};

/// Takes the workbook's own part, its styles and its shared texts.
class WorkbookVisitor final : public XmlVisitor {
 public:
  WorkbookVisitor(Workbook& workbook, const std::map<std::string, std::string>& sheets)
      : workbook_(workbook), sheets_(sheets) {}

  void open(ByteView name, const Attributes& attributes) override {
    text_.open(name);
    if (name == "workbookPr") {
      workbook_.counts_from_1904 =
          workbook_.counts_from_1904 || attributes["date1904"] == "1" || attributes["date1904"] == "true";
    } else if (name == "calcPr") {
      workbook_.awaits_calculation = attributes["fullCalcOnLoad"] == "1";
    } else if (name == "sheet") {
      const auto part = sheets_.find(std::string(attributes["id"]));
      const bool is_hidden = !attributes["state"].empty() && attributes["state"] != "visible";
      if (part != sheets_.end())
        workbook_.sheets.push_back({unescape_text(attributes["name"]), part->second, is_hidden});
    } else if (name == "numFmts" || name == "cellXfs") {
      list_ = name;
    } else if (name == "numFmt" && list_ == "numFmts") {
      own_formats_[whole_number(attributes["numFmtId"])] = NumberFormat(attributes["formatCode"]);
    } else if (name == "xf" && list_ == "cellXfs") {
      const std::uint64_t id = whole_number(attributes["numFmtId"]);
      workbook_.formats.push_back(own_formats_.contains(id) ? own_formats_[id] : NumberFormat::built_in(id));
    }
  }

  void close(ByteView name, const std::string& text) override {
    constexpr std::size_t most_text_bytes = std::size_t{1} << 30;
    text_.close(name, text);
    if (name == list_) list_.clear();
    if (name == "t" || name == "si") text_bytes_ += name == "t" ? text.size() : sizeof(std::string);
    if (text_bytes_ > most_text_bytes)
      throw LimitError("a workbook has over 1 GB of different texts", "save it as CSV");
    if (name == "si") workbook_.shared_texts.push_back(text_.take());
  }

 private:
  Workbook& workbook_;
  const std::map<std::string, std::string>& sheets_;
  std::map<std::uint64_t, NumberFormat> own_formats_;
  std::string list_;
  RichText text_;
  std::size_t text_bytes_ = 0;
};

}  // namespace

Workbook Workbook::read(WorkbookArchive& archive) {
  if (!archive.has("_rels/.rels")) archive.fail("it is another kind of zip archive");
  const auto documents = Relations(archive, "").parts["officeDocument"];
  if (documents.empty()) archive.fail("it holds no document");
  const std::string& main = documents.begin()->second;
  Relations relations(archive, main);
  Workbook workbook;
  WorkbookVisitor visitor(workbook, relations.parts["worksheet"]);
  XmlPart(archive, main, visitor).visit_all();
  for (const char* kind : {"styles", "sharedStrings"}) {
    for (const auto& [id, part] : relations.parts[kind]) {
      if (archive.has(part)) XmlPart(archive, part, visitor).visit_all();
    }
  }
  if (workbook.sheets.empty()) archive.fail("it has no sheet");
  return workbook;
}

void RichText::close(ByteView name, const std::string& text) {
  if (name == "t" && !is_phonetic_) text_ += unescape_text(text);
  if (name == "rPh") is_phonetic_ = false;
}

std::string unescape_text(ByteView text) {
  constexpr std::size_t escape_bytes = 7;
  std::string plain;
  for (std::size_t at = 0; (at = text.find("_x")) != ByteView::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at);
    std::uint16_t code = 0;
    std::array<char, 4> letter{};
    int size = 0;
    if (text.size() >= escape_bytes && text[6] == '_' &&
        std::from_chars(&text[2], &text[6], code, 16).ptr == &text[6] && (code < 0xD800 || code > 0xDFFF) &&
        duckdb::Utf8Proc::CodepointToUtf8(code, size, letter.data())) {
      plain.append(letter.data(), static_cast<std::size_t>(size));
      text.remove_prefix(escape_bytes);
    } else {
      plain += '_';
      text.remove_prefix(1);
    }
  }
  return plain.append(text);
}

std::uint64_t whole_number(ByteView text) {
  std::uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace lakelet::xlsx

#include "formats/xlsx/workbook.h"

#include <unicode/unistr.h>

#include "formats/values/scanning.h"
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

  /// The parts' names, by the last word of their type, such as "worksheet", and then by id.
  std::map<std::string, std::map<std::string, std::string>> parts;

 private:
  void open(ByteView name, const Attributes& attributes) override {
    if (name != "Relationship") return;
    const fs::path part = (folder_ / attributes["Target"]).lexically_normal().relative_path();
    parts[fs::path(attributes["Type"]).filename()].emplace(attributes["Id"], part);
  }

  fs::path folder_;
};

/// Fills a Workbook from its main part, its styles and its shared texts.
class WorkbookVisitor final : public XmlVisitor {
 public:
  WorkbookVisitor(Workbook& workbook, const std::map<std::string, std::string>& sheets)
      : workbook_(workbook), sheets_(sheets) {}

  void open(ByteView name, const Attributes& attributes) override {
    text_.open(name);
    if (name == "workbookPr") {
      workbook_.counts_from_1904 = workbook_.counts_from_1904 || truth_value(attributes["date1904"]) == true;
    } else if (name == "calcPr") {
      workbook_.awaits_calculation = truth_value(attributes["fullCalcOnLoad"]) == true;
    } else if (name == "sheet") {
      const auto part = sheets_.find(std::string(attributes["id"]));
      const bool is_hidden = !attributes["state"].empty() && attributes["state"] != "visible";
      if (part != sheets_.end())
        workbook_.sheets.push_back({unescape_text(attributes["name"]), part->second, is_hidden});
    } else if (name == "numFmts" || name == "cellXfs") {
      list_ = name;
    } else if (name == "numFmt" && list_ == "numFmts") {
      if (const auto id = whole_number(attributes["numFmtId"]))
        own_formats_[*id] = NumberFormat::parse(attributes["formatCode"]);
    } else if (name == "xf" && list_ == "cellXfs") {
      const std::uint64_t id = whole_number(attributes["numFmtId"]).value_or(0);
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

/// Takes an escape from the front of `text`, and gives the unit of UTF-16 that it stands for.
std::optional<char16_t> take_escape(ByteView& text) {
  constexpr std::size_t escape_bytes = 7;
  std::uint16_t unit = 0;
  if (text.size() < escape_bytes || !text.starts_with("_x") || text[6] != '_' ||
      std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6]) {
    return std::nullopt;
  }
  text.remove_prefix(escape_bytes);
  return unit;
}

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
  std::string plain;
  for (std::size_t at = 0; (at = text.find("_x")) != ByteView::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at);
    ByteView rest = text;
    icu::UnicodeString letter;
    if (const auto unit = take_escape(rest)) letter += *unit;
    if (const auto trail = U16_IS_LEAD(letter[0]) ? take_escape(rest) : std::nullopt) letter += *trail;
    // Half of a surrogate pair is no letter, and stays as it is written.
    if (letter.length() != 0 && !U_IS_SURROGATE(letter.char32At(0))) {
      letter.toUTF8String(plain);
      text = rest;
    } else {
      plain += '_';
      text.remove_prefix(1);
    }
  }
  return plain.append(text);
}

ByteView without_white_space(ByteView text) {
  constexpr ByteView white_space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::optional<std::uint64_t> whole_number(ByteView text) {
  return parse_number<std::uint64_t>(without_white_space(text));
}

std::optional<bool> truth_value(ByteView text) {
  text = without_white_space(text);
  if (is_any_word(text, {"1", "true"})) return true;
  return is_any_word(text, {"0", "false"}) ? std::optional(false) : std::nullopt;
}

}  // namespace lakelet::xlsx

// Splits CSV into records and cells. DuckDB's reader is not used: it neither tells a row's line nor takes mixed line
// ends, and its sniffer skips lines that do not fit its guess.
#include <deque>

#include "formats/grid/records.h"
#include "formats/text_window.h"
#include "formats/values/scanning.h"

namespace lakelet {
namespace {

/// The comma is last, since it is the likeliest within values.
constexpr ByteView usual_delimiters = "\t;|,";

/// The length of the line end at the start of `text`.
std::size_t line_end_bytes(ByteView text) {
  return text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1);
}

/// How many of the first lines have the same number of `delimiter`, and that number.
std::pair<std::size_t, std::size_t> regularity(ByteView text, char delimiter, ByteView quote) {
  constexpr std::size_t most_lines = 64;
  std::map<std::size_t, std::size_t> lines_by_count;
  std::size_t count = 0;
  bool may_open = true;
  bool is_quoted = false;
  for (std::size_t at = 0, lines = 0; at <= text.size() && lines < most_lines; ++at) {
    const char letter = at < text.size() ? text[at] : '\n';
    if (quote.starts_with(letter) && (is_quoted || may_open)) {
      is_quoted = !is_quoted;
      may_open = true;
    } else if (!is_quoted) {
      const bool ends_line = letter == '\n' || letter == '\r';
      if (ends_line && count != 0) ++lines_by_count[std::exchange(count, 0)];
      if (letter == delimiter) ++count;
      if (ends_line && !text.substr(at).starts_with("\r\n")) ++lines;
      may_open = ends_line || letter == ' ' || usual_delimiters.find(letter) != ByteView::npos;
    }
  }
  std::pair<std::size_t, std::size_t> best;
  for (const auto [each, lines] : lines_by_count) best = std::max(best, {lines, each});
  return best;
}

class CsvRecords final : public CellRecords {
 public:
  CsvRecords(const ReadingContext& context, const SourceFile& file);

  const CellRecord* next() override;
  char delimiter() const override { return delimiter_; }
  void describe(Notices& notices) const override;

 private:
  void skip_line();
  char detect_delimiter() const;
  bool is_padding(char letter) const { return (letter == ' ' || letter == '\t') && letter != delimiter_; }
  std::size_t find_cell_end(ByteView text, std::size_t at) const;
  /// These two return false if the window may end before the record does.
  bool split();
  bool take_quoted(ByteView text, std::size_t& at, std::uint64_t& line_ends);

  const FileSettings& settings_;
  const SourceFile& file_;
  ByteView quote_;
  TextWindow window_;
  char delimiter_ = ',';
  bool is_detected_ = false;
  /// Whether each byte value ends a cell.
  std::array<bool, 256> ends_cell_{};
  CellRecord record_;
  /// The text of cells that held a doubled quote.
  std::deque<std::string> unescaped_;
};

CsvRecords::CsvRecords(const ReadingContext& context, const SourceFile& file)
    : settings_(context.settings),
      file_(file),
      quote_(settings_.reading.quote),
      window_(file, settings_, context.workspace.cancellation) {
  const ReadingOptions& options = settings_.reading;
  for (std::uint64_t i = 0; i < options.skip_lines && !(window_.text().empty() && window_.is_last()); ++i) skip_line();
  if (!window_.is_last()) window_.extend();
  // Excel takes the delimiter from a first line such as "sep=;".
  const ByteView start = window_.text().substr(0, 6);
  if (start.starts_with("sep=") && start.find_first_of("\r\n") == 5) {
    delimiter_ = start[4];
    skip_line();
  } else if (StringUtil::Contains(StringUtil::Lower(file.name.substr(file.name.rfind('/') + 1)), ".tsv")) {
    delimiter_ = '\t';
  } else {
    delimiter_ = detect_delimiter();
    is_detected_ = options.delimiter.empty();
  }
  if (!options.delimiter.empty()) delimiter_ = options.delimiter[0];
  for (const char letter : {delimiter_, '\r', '\n'}) ends_cell_.at(static_cast<unsigned char>(letter)) = true;
}

void CsvRecords::skip_line() {
  const auto find_end = [&] { return std::min(window_.text().find_first_of("\r\n"), window_.text().size()); };
  while (find_end() + 2 > window_.text().size() && !window_.is_last()) window_.extend();
  window_.consume(find_end() + line_end_bytes(window_.text().substr(find_end())), 1);
}

// A wrong guess cannot pass, as each row must have the header's width.
char CsvRecords::detect_delimiter() const {
  const auto score = [&](char delimiter) { return regularity(window_.text(), delimiter, quote_); };
  const char best = std::ranges::max(usual_delimiters, {}, score);
  return score(best).first == 0 ? ',' : best;
}

void CsvRecords::describe(Notices& notices) const {
  window_.describe(notices);
  if (is_detected_ && delimiter_ != ',')
    notices.push_back(fmt::format("{}: the delimiter is {:?}", file_.name, delimiter_));
}

const CellRecord* CsvRecords::next() {
  record_.line = window_.line();
  while (!(window_.text().empty() && window_.is_last())) {
    if (split()) return &record_;
    window_.extend();
  }
  return nullptr;
}

std::size_t CsvRecords::find_cell_end(ByteView text, std::size_t at) const {
  for (; at + 8 <= text.size(); at += 8) {
    // Only a byte that is zero, or one after such a byte, gains its top bit when one is subtracted.
    const auto matches = [word = load<std::uint64_t>(text.data() + at)](char letter) {
      const std::uint64_t differences = word ^ in_each_byte(static_cast<unsigned char>(letter));
      return (differences - in_each_byte(1)) & ~differences & in_each_byte(0x80);
    };
    const std::uint64_t ends = matches(delimiter_) | matches('\r') | matches('\n');
    if (ends != 0) return at + static_cast<std::size_t>(std::countr_zero(ends)) / 8;
  }
  while (at < text.size() && !ends_cell_[static_cast<unsigned char>(text[at])]) ++at;
  return at;
}

bool CsvRecords::split() {
  const ByteView text = window_.text();
  const auto ends_cell = [&](std::size_t at) {
    return at == text.size() || ends_cell_[static_cast<unsigned char>(text[at])];
  };
  record_.cells.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  std::uint64_t line_ends = 1;
  std::size_t at = 0;
  for (;; ++at) {
    while (at < text.size() && is_padding(text[at])) ++at;
    if (at < text.size() && quote_.starts_with(text[at])) {
      if (!take_quoted(text, at, line_ends)) return false;
      while (at < text.size() && is_padding(text[at])) ++at;
      if (!ends_cell(at)) {
        window_.fail(at, "a quoted value goes on after its closing quote",
                     "write a quote inside a value twice; or " + settings_.advice({{"delimiter"}, {"quote", R"("")"}}));
      }
    } else {
      const std::size_t first = at;
      at = find_cell_end(text, at);
      std::size_t end = at;
      while (end > first && is_padding(text[end - 1])) --end;
      const ByteView cell = text.substr(first, end - first);
      record_.cells.push_back(cell.starts_with(no_break_space) || cell.ends_with(no_break_space) ? trimmed(cell)
                                                                                                 : cell);
    }
    if (at == text.size() || text[at] != delimiter_) break;
  }
  if (at + 2 > text.size() && !window_.is_last()) return false;
  window_.consume(at + line_end_bytes(text.substr(at)), line_ends);
  return true;
}

bool CsvRecords::take_quoted(ByteView text, std::size_t& at, std::uint64_t& line_ends) {
  const char quote = text[at];
  bool doubled = false;
  std::size_t end = text.find(quote, at + 1);
  while (end != ByteView::npos && text.substr(end + 1).starts_with(quote)) {
    doubled = true;
    end = text.find(quote, end + 2);
  }
  if (end == ByteView::npos) {
    if (!window_.is_last()) return false;
    window_.fail(at, "a quote opens here and is never closed",
                 "close it; or if values are not quoted, " + settings_.advice({{"quote", R"("")"}}));
  }
  ByteView cell = text.substr(at + 1, end - at - 1);
  line_ends += count_line_ends(cell);
  if (doubled) {
    std::string& plain = unescaped_.emplace_back();
    for (std::size_t i = 0; i < cell.size(); i += cell[i] == quote ? 2 : 1) plain += cell[i];
    cell = plain;
  }
  record_.cells.push_back(cell);
  at = end + 1;
  return true;
}

}  // namespace

std::unique_ptr<CellRecords> open_csv_records(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<CsvRecords>(context, file);
}

}  // namespace lakelet

#include "connectors/files/csv_records.h"

namespace lakelet {
namespace {

constexpr ByteView usual_delimiters = "\t,;|";

/// The length of the line end at the start of `text`.
std::size_t line_end_bytes(ByteView text) {
  return text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1);
}

}  // namespace

CsvRecords::CsvRecords(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation)
    : settings_(settings), window_(file, cancellation) {
  for (std::uint64_t i = 0; i < settings.skip_lines && !(window_.text().empty() && window_.is_last()); ++i) skip_line();
  if (!window_.is_last()) window_.extend();
  // Excel takes the delimiter from a first line such as "sep=;".
  const ByteView start = window_.text().substr(0, 6);
  if (start.starts_with("sep=") && start.find_first_of("\r\n") == 5) {
    delimiter_ = start[4];
    skip_line();
  } else if (duckdb::StringUtil::Lower(file.name).ends_with(".tsv")) {
    delimiter_ = '\t';
  } else {
    delimiter_ = detect_delimiter();
  }
  if (!settings.delimiter.empty()) delimiter_ = settings.delimiter[0];
  for (const char letter : {delimiter_, '\r', '\n'}) ends_cell_.at(static_cast<unsigned char>(letter)) = true;
}

void CsvRecords::skip_line() {
  const auto find_end = [&] { return std::min(window_.text().find_first_of("\r\n"), window_.text().size()); };
  while (find_end() + 2 > window_.text().size() && !window_.is_last()) window_.extend();
  window_.consume(find_end() + line_end_bytes(window_.text().substr(find_end())), 1);
}

// The first line that has any of them decides. A wrong guess cannot pass, as each row must have the header's width.
char CsvRecords::detect_delimiter() const {
  constexpr int most_lines = 8;
  std::array<std::size_t, usual_delimiters.size()> counts{};
  bool quoted = false;
  int lines = 0;
  for (const char letter : window_.text()) {
    if (settings_.quote.starts_with(letter)) quoted = !quoted;
    if (quoted) continue;
    if (const std::size_t which = usual_delimiters.find(letter); which != ByteView::npos) ++counts.at(which);
    if ((letter == '\n' || letter == '\r') && (std::ranges::max(counts) != 0 || ++lines == most_lines)) break;
  }
  const auto* const most = std::ranges::max_element(counts);
  return *most == 0 ? ',' : usual_delimiters[static_cast<std::size_t>(most - counts.begin())];
}

bool CsvRecords::next() {
  line_ = window_.line();
  while (!(window_.text().empty() && window_.is_last())) {
    if (split()) return true;
    window_.extend();
  }
  return false;
}

bool CsvRecords::split() {
  const ByteView text = window_.text();
  const auto ends_cell = [&](std::size_t at) {
    return at == text.size() || ends_cell_[static_cast<unsigned char>(text[at])];
  };
  cells_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  std::uint64_t line_ends = 1;
  std::size_t at = 0;
  for (;; ++at) {
    while (at < text.size() && is_padding(text[at])) ++at;
    if (at < text.size() && settings_.quote.starts_with(text[at])) {
      if (!take_quoted(text, at, line_ends)) return false;
      while (at < text.size() && is_padding(text[at])) ++at;
      if (!ends_cell(at)) {
        window_.fail(
            at, "a quoted value goes on after its closing quote",
            fmt::format(R"(write a quote inside a value twice; or set delimiter, or quote = "" for none, in {})",
                        settings_.section()));
      }
    } else {
      const std::size_t first = at;
      while (!ends_cell(at)) ++at;
      std::size_t end = at;
      while (end > first && is_padding(text[end - 1])) --end;
      cells_.emplace_back(text.data() + first, end - first);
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
                 fmt::format(R"(close it, or set quote = "" in {} if values are not quoted)", settings_.section()));
  }
  ByteView cell = text.substr(at + 1, end - at - 1);
  line_ends += count_line_ends(cell);
  if (doubled) {
    std::string& plain = unescaped_.emplace_back();
    for (std::size_t i = 0; i < cell.size(); i += cell[i] == quote ? 2 : 1) plain += cell[i];
    cell = plain;
  }
  cells_.push_back(cell);
  at = end + 1;
  return true;
}

}  // namespace lakelet

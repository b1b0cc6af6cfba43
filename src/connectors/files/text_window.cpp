#include "connectors/files/text_window.h"

#include <utf8proc_wrapper.hpp>

#include "lakelet/error.h"

namespace lakelet {

std::uint64_t count_line_ends(ByteView text) {
  auto count = static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
  for (std::size_t at = text.find('\r'); at != ByteView::npos; at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) ++count;
  }
  return count;
}

const char* foreign_encoding(ByteView start) {
  if (start.starts_with("PK\x03\x04")) return "a zip archive or a spreadsheet";
  if (start.starts_with("\x28\xB5\x2F\xFD")) return "a zstd archive";
  if (start.starts_with("PAR1\x15")) return "Parquet";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "UTF-16 text";
  return start.substr(0, 2).find('\0') != ByteView::npos ? "UTF-16 text or binary data" : nullptr;
}

TextWindow::TextWindow(const SourceFile& file, Cancellation& cancellation)
    : file_(file), cancellation_(cancellation), bytes_(open_bytes(file)) {
  extend();
  if (const char* encoding = foreign_encoding(text())) {
    throw InvalidInputError(fmt::format("{} is {}, not UTF-8 text", file.name, encoding),
                            "save it as CSV or JSON in UTF-8, plain or with gzip");
  }
  if (text().starts_with(byte_order_mark)) start_ = byte_order_mark.size();
}

void TextWindow::extend() {
  constexpr std::size_t step_bytes = 256 << 10;
  constexpr std::size_t longest_record_bytes = 256 << 20;
  cancellation_.check();
  const std::size_t kept = text().size();
  if (kept >= longest_record_bytes) {
    throw LimitError(file_.place(line_) + ": the row that starts here is longer than 256 MB",
                     "look for a quote or a bracket that is never closed");
  }
  if (kept != 0) std::memmove(buffer_.data(), buffer_.data() + start_, kept);
  buffer_.clear();
  buffer_.advance(kept);
  start_ = 0;
  // Doubling keeps the cost of splitting a long record again and again linear.
  std::size_t wanted = std::max(step_bytes, std::min(kept, longest_record_bytes - kept));
  while (wanted != 0 && !is_last_) {
    const std::size_t count = bytes_->read(buffer_.room(wanted), wanted);
    buffer_.advance(count);
    wanted -= count;
    is_last_ = count == 0;
  }
}

void TextWindow::consume(std::size_t count, std::uint64_t line_ends) {
  std::size_t offset = 0;
  const ByteView taken = text().substr(0, count);
  if (duckdb::Utf8Proc::Analyze(taken.data(), taken.size(), nullptr, &offset) == duckdb::UnicodeType::INVALID) {
    fail(offset, "the text is not UTF-8", "save the file as UTF-8; it may be in Windows-1252 or Latin-1");
  }
  start_ += count;
  line_ += line_ends;
}

void TextWindow::fail(std::size_t offset, const std::string& problem, const std::string& hint) const {
  throw InvalidInputError(file_.place(line_ + count_line_ends(text().substr(0, offset))) + ": " + problem, hint);
}

}  // namespace lakelet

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

TextWindow::TextWindow(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation)
    : file_(file),
      settings_(settings),
      cancellation_(cancellation),
      bytes_(open_bytes(file), settings.reading.encoding) {
  constexpr ByteView byte_order_mark = "\xEF\xBB\xBF";
  if (const char* kind = binary_kind(file)) {
    throw InvalidInputError(fmt::format("{} is {}, not text", file.name, kind),
                            "give it the extension of what it is, or save it as CSV, JSON or .xlsx");
  }
  extend();
  if (text().substr(0, 2).find('\0') != ByteView::npos) {
    throw InvalidInputError(file.name + " is binary data, not text",
                            "if it is text, " + settings.advice({{"encoding"}}));
  }
  if (text().starts_with(byte_order_mark)) start_ = byte_order_mark.size();
}

void TextWindow::describe(std::vector<std::string>& notices) const {
  if (!bytes_.detected().empty())
    notices.push_back(fmt::format("{}: the encoding is {}", file_.name, bytes_.detected()));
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
    const std::size_t count = bytes_.read(buffer_.room(wanted), wanted);
    buffer_.advance(count);
    wanted -= count;
    is_last_ = count == 0;
  }
}

void TextWindow::consume(std::size_t count, std::uint64_t line_ends) {
  std::size_t offset = 0;
  const ByteView taken = text().substr(0, count);
  if (duckdb::Utf8Proc::Analyze(taken.data(), taken.size(), nullptr, &offset) == duckdb::UnicodeType::INVALID) {
    const std::string& stated = settings_.reading.encoding;
    fail(offset,
         stated.empty() ? "the text is not all UTF-8, UTF-16 or Western European Windows-1252"
                        : "the text is not " + stated,
         "save the file as UTF-8, or " + settings_.advice({{"encoding"}}) +
             R"(, such as "windows-1251" or "shift_jis")");
  }
  start_ += count;
  line_ += line_ends;
}

void TextWindow::fail(std::size_t offset, const std::string& problem, const std::string& hint) const {
  throw InvalidInputError(file_.place(line_ + count_line_ends(text().substr(0, offset))) + ": " + problem, hint);
}

}  // namespace lakelet

#include "formats/text_window.h"

#include "lakelet/error.h"

namespace lakelet {
namespace {

std::string advise_encoding(const FileSettings& settings) {
  return fmt::format("convert the files to UTF-8; or if all of {} have the same encoding, name it: for example, {}",
                     settings.place == SettingsPlace::command ? "them" : "the source's files",
                     settings.advice({{"encoding", R"("windows-1252")"}}));
}

}  // namespace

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
  // UTF-16 can pass for UTF-8, but then its first line end has a zero byte on one side.
  const std::size_t first_line_bytes = std::min(text().find_first_of("\r\n"), text().size());
  if (text().substr(0, first_line_bytes + 2).find('\0') != ByteView::npos) {
    fail(0, "it has a zero byte, so the file is binary data, or UTF-16 with no byte-order mark",
         advise_encoding(settings) + R"(; UTF-16 is "utf-16le" or "utf-16be")");
  }
  if (text().starts_with(byte_order_mark)) start_ = byte_order_mark.size();
}

void TextWindow::describe(std::vector<std::string>& notices) const {
  if (bytes_.has_byte_order_mark() && bytes_.encoding() != "UTF-8")
    notices.push_back(fmt::format("{}: the encoding is {}", file_.name, bytes_.encoding()));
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
  if (bytes_.fault()) refuse_encoding(*bytes_.fault());
}

void TextWindow::refuse_encoding(const DecodedText::Fault& fault) {
  buffer_.append(fault.text_before);
  std::string problem = fmt::format("the text is not in the encoding {}", bytes_.encoding());
  if (!fault.bytes.empty()) problem += fmt::format(", as it has the bytes {}", to_hex(fault.bytes));
  fail(text().size(), problem,
       bytes_.has_byte_order_mark() ? "its byte-order mark says that all of it is: save the whole file again as UTF-8"
                                    : advise_encoding(settings_));
}

void TextWindow::fail(std::size_t offset, const std::string& problem, const std::string& hint) const {
  throw InvalidInputError(file_.place(line_ + count_line_ends(text().substr(0, offset))) + ": " + problem, hint);
}

}  // namespace lakelet

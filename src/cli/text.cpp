#include "cli/text.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unicode/utf8.h>

namespace lakelet::cli {
namespace {

/// Decodes the code point at `at`, and moves `at` past it. Returns a negative number if the bytes are not UTF-8.
std::int32_t next_letter(std::string_view text, std::size_t& at) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.begin());
  UChar32 letter = 0;
  U8_NEXT(bytes, at, text.size(), letter);  // NOLINT(bugprone-inc-dec-in-conditions)
  return letter;
}

}  // namespace

std::string escape_controls(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    const std::int32_t letter = next_letter(text, at);
    const std::string_view bytes = text.substr(start, at - start);
    if ((letter >= 0x80 && letter < 0xA0) || (letter >= 0x202A && letter <= 0x202E) ||
        (letter >= 0x2066 && letter <= 0x2069)) {
      escaped += fmt::format("\\u{:04x}", letter);
    } else if ((letter >= 0x20 && letter != 0x7F) || kept.find(bytes) != std::string_view::npos) {
      escaped += bytes;
    } else if (const auto named = std::string_view("\n\r\t").find(bytes[0]); named != std::string_view::npos) {
      escaped += {'\\', "nrt"[named]};
    } else {
      for (const char byte : bytes) escaped += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return escaped;
}

// fmt knows which characters take two columns, but tells only through the padding that it adds.
std::size_t display_width(const std::string& text) {
  const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string shortened(const std::string& text, std::size_t width) {
  return display_width(text) <= width ? text : fmt::format("{:.{}}…", text, width - 1);
}

std::string readable_time(Timestamp time) {
  return fmt::format("{:%F %T}", std::chrono::floor<std::chrono::seconds>(time));
}

std::string exact_time(Timestamp time) { return fmt::format("{:%FT%T}Z", time); }

}  // namespace lakelet::cli

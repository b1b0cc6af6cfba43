#include "formats/xlsx/number_format.h"

#include "formats/values/scanning.h"

namespace lakelet::xlsx {
namespace {

using Kind = NumberFormat::Kind;

bool is_made_of(ByteView text, ByteView letters) {
  return !text.empty() && text.find_first_not_of(letters) == ByteView::npos;
}
bool has_any(ByteView text, ByteView letters) { return text.find_first_of(letters) != ByteView::npos; }

/// What one section of a code shows of a value. A code has up to four, for values of different sign or size.
struct Section {
  bool has_day = false;
  bool has_time = false;
  /// An m stands for the minute beside an hour or a second, and else for the month.
  bool has_m = false;
  bool has_elapsed_time = false;
  bool has_digits = false;
  bool has_decimals = false;

  /// Takes a section and its semicolon from the front of `code`, which is in lower case.
  static Section take(ByteView& code) {
    Section section;
    while (!code.empty() && !take_piece(code, ";")) section.take_token(code);
    return section;
  }

  bool is_temporal() const { return has_day || has_time || has_m || has_elapsed_time; }

  Kind kind() const {
    if (has_elapsed_time) return Kind::duration;
    if (has_time) return has_day ? Kind::timestamp : Kind::time;
    return is_temporal() ? Kind::date : Kind::number;
  }

 private:
  void take_token(ByteView& code) {
    const ByteView word = take_while(code, [](char letter) { return letter >= 'a' && letter <= 'z'; });
    if (!word.empty()) return see_word(word);
    const char mark = code[0];
    code.remove_prefix(1);
    if (mark == '"' || mark == '[') {
      const ByteView inner = take_while(code, [&](char letter) { return letter != (mark == '"' ? '"' : ']'); });
      const bool is_unit = is_made_of(inner, "h") || is_made_of(inner, "m") || is_made_of(inner, "s");
      has_elapsed_time = has_elapsed_time || (mark == '[' && is_unit);
    }
    // This drops the closing mark, or the one character that is escaped, spaced for or repeated.
    if (has_any({&mark, 1}, "\"[\\_*") && !code.empty()) code.remove_prefix(1);
    // Zeros after a time are fractions of its second.
    has_digits = has_digits || (has_any({&mark, 1}, "0#?") && !is_temporal());
    has_decimals = has_decimals || (has_digits && mark == '.' && code.starts_with('0'));
  }

  void see_word(ByteView word) {
    has_digits = has_digits || word == "general";
    // Some programs leave a unit such as USD unquoted. T and Z come from ISO 8601's timestamps.
    if (has_digits || !is_made_of(word, "ymdhsegbatz")) return;
    // The others are the year of an era, the Buddhist year and the Japanese day of the week.
    has_day =
        has_day || has_any(word, "yd") || is_made_of(word, "ge") || word.starts_with("bb") || word.starts_with("aaa");
    has_time = has_time || has_any(word, "hs");
    has_m = has_m || has_any(word, "m");
  }
};

}  // namespace

NumberFormat NumberFormat::parse(ByteView code) {
  if (code == "@") return {Kind::text};
  const std::string lower = StringUtil::Lower(std::string(code));
  // A section such as [=0]"" only hides some values.
  Section section;
  for (ByteView rest = lower; !rest.empty() && !section.has_digits && !section.is_temporal();) {
    section = Section::take(rest);
  }
  const ByteView first = code.substr(0, code.find(';'));
  const auto zeros = is_made_of(first, "0-\\ ") ? std::ranges::count(first, '0') : 0;
  return {section.kind(), section.has_decimals, static_cast<std::size_t>(zeros)};
}

NumberFormat NumberFormat::built_in(std::uint64_t id) {
  const auto is_among = [&](std::initializer_list<std::uint64_t> ids) { return std::ranges::count(ids, id) != 0; };
  // Those from 27 to 36 and from 50 to 58 are East Asian, and those from 59 on are Thai.
  if (is_among({14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, 71, 72, 73, 74, 81})) return {Kind::date};
  if (is_among({22, 77})) return {Kind::timestamp};
  if (is_among({18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80})) return {Kind::time};
  if (is_among({46, 79})) return {Kind::duration};
  if (is_among({34, 35, 52, 53, 55, 56})) return {Kind::date_or_time};
  return {id == 49 ? Kind::text : Kind::number, is_among({2, 4, 7, 8, 39, 40, 43, 44, 60, 62})};
}

}  // namespace lakelet::xlsx

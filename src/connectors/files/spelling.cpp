#include "connectors/files/spelling.h"

#include <charconv>

#include "connectors/files/numbers.h"
#include "connectors/files/scanning.h"

namespace lakelet {
namespace {

Look look_of_number(ByteView text, const PlainNumber& number) {
  constexpr std::size_t double_digits = 15;
  constexpr std::size_t telephone_digits = 8;
  const std::size_t digits = number.whole.size();
  if (digits > 1 && number.whole[0] == '0') return Look::code;
  // 1E5 is a part's number: programs write 1e5, 1E+05 or 1.0E5.
  if (number.exponent)
    return !number.fraction && text.substr(digits, 1) == "E" && is_digit(text[digits + 1]) ? Look::code : Look::decimal;
  if (number.fraction) {
    if (digits == 0 || number.fraction->find_first_not_of('0') != ByteView::npos) return Look::decimal;
    if (digits <= double_digits) return Look::whole;
  }
  if (text[0] == '+' && digits >= telephone_digits) return Look::code;
  if (digits <= double_digits) return Look::integer;
  std::int64_t value = 0;
  return std::from_chars(text.begin(), text.end(), value).ec == std::errc() ? Look::long_integer : Look::code;
}

}  // namespace

std::optional<bool> parse_boolean(ByteView text) {
  if (is_any_word(text, {"true"})) return true;
  return is_any_word(text, {"false"}) ? std::optional(false) : std::nullopt;
}

bool means_missing(ByteView text) {
  return is_any_word(text, {"", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "\\n"});
}

Spelling::Spelling(const ReadingOptions& options) : null_values_(options.null_values) {
  const auto add = [&](const std::string& format, MomentKind kind) {
    if (format.empty()) return;
    duckdb::StrpTimeFormat parsed;
    duckdb::StrTimeFormat::ParseFormatSpecifier(format, parsed);
    formats_.emplace_back(parsed,
                          parsed.HasFormatSpecifier(duckdb::StrTimeSpecifier::UTC_OFFSET) ? MomentKind::instant : kind);
  };
  add(options.date_format, MomentKind::date);
  add(options.timestamp_format, MomentKind::timestamp);
}

std::optional<Moment> Spelling::read_moment(ByteView text, DayOrder order) const {
  for (const auto& [format, kind] : formats_) {
    duckdb::StrpTimeFormat::ParseResult parsed{};
    Moment moment{kind, {}};
    // Strictly, or %Y would take the 24 of 03/04/24 for the year 24.
    if (format.Parse(text.begin(), text.size(), parsed, true) && !parsed.is_special &&
        parsed.TryToTimestamp(moment.time) && parsed.data[0] >= 100) {
      return moment;
    }
  }
  return parse_moment(text, order);
}

Look Spelling::look_of(ByteView text, ColumnHabit habit) const {
  const std::optional<PlainNumber> number = split_number(text);
  if (number && (habit.decimal_mark != ',' || !number->fraction)) return look_of_number(text, *number);
  if (const ByteView bare = trimmed(text); bare.size() != text.size()) return look_of(bare, habit);
  if (const auto plain = habit.decimal_mark != 0 ? plain_number(text, habit.decimal_mark) : std::nullopt) {
    return look_of(*plain);
  }
  if (is_any_word(text, {"nan", "inf", "-inf", "infinity", "-infinity"})) return Look::decimal;
  if (parse_boolean(text)) return Look::boolean;
  const Look look = look_of_string(text, habit.day_order);
  if (look < Look::adorned_number) return look;
  // Spaces and points alone also group telephone numbers and addresses.
  const bool has_comma = text.find(',') != ByteView::npos;
  return number || (has_comma && (plain_number(text, '.') || plain_number(text, ','))) ? Look::unclear_number : look;
}

Look Spelling::look_of_string(ByteView text, DayOrder order) const {
  if (const std::optional<Moment> moment = read_moment(text, order)) {
    if (moment->kind == MomentKind::date) return Look::date;
    return moment->kind == MomentKind::timestamp ? Look::timestamp : Look::instant;
  }
  if (is_time_of_day(text)) return Look::time;
  if (has_year_last(text)) return Look::unclear_date;
  if (means_missing(text)) return Look::missing;
  if (is_any_word(text, {"-", "--", "–", "—", "?", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})) {
    return Look::placeholder;
  }
  return is_adorned_number(text) || plain_number(text, '.') ? Look::adorned_number : Look::text;
}

}  // namespace lakelet

#include "formats/values/spelling.h"

#include <duckdb/common/types/time.hpp>

#include "formats/values/scanning.h"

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
  return std::from_chars(text.begin(), text.end(), value).ec == std::errc() ? Look::long_integer : Look::huge_integer;
}

Appearance appearance_of_number(ByteView text, const PlainNumber& number) {
  const Look look = look_of_number(text, number);
  if (look == Look::integer) return {look, {{.whole = static_cast<std::uint16_t>(number.whole.size())}}};
  const Digits digits = digits_of(number);
  const bool is_short = digits.whole + digits.places <= std::numeric_limits<double>::digits10;
  return {look, {digits}, look != Look::code && !is_short && !keeps_digits<double>(number)};
}

Appearance appearance_of_clock(Look look, const Clock& clock) {
  return {look, {{.places = clock.places}}, clock.places > microsecond_places};
}

Appearance appearance_of_moment(const Moment& moment) {
  if (!moment.clock) return {Look::date};
  return appearance_of_clock(moment.clock->offset_seconds ? Look::instant : Look::timestamp, *moment.clock);
}

}  // namespace

std::optional<bool> parse_boolean(ByteView text) {
  if (is_any_word(text, {"true"})) return true;
  return is_any_word(text, {"false"}) ? std::optional(false) : std::nullopt;
}

bool means_missing(ByteView text) {
  return is_any_word(text, {"", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "\\n"});
}

Spelling::Spelling(const ReadingOptions& options) : null_values_(options.null_values), century_(options.century) {
  for (const auto& [text, has_time] : {std::pair{options.date_format, false}, {options.timestamp_format, true}}) {
    if (text.empty()) continue;
    duckdb::StrTimeFormat::ParseFormatSpecifier(text, formats_.emplace_back(Format{{}, has_time}).parser);
  }
}

std::optional<Moment> Spelling::read_by_format(ByteView text) const {
  using Specifier = duckdb::StrTimeSpecifier;
  for (const auto& [parser, has_time] : formats_) {
    duckdb::StrpTimeFormat::ParseResult parsed{};
    auto& [year, month, day, hour, minute, second, nanos, offset_seconds] = parsed.data;
    // Strictly, or %Y would take the 24 of 03/04/24 for the year 24.
    if (!parser.Parse(text.begin(), text.size(), parsed, true) || parsed.is_special || year < 100) continue;
    if (century_ && (parser.HasFormatSpecifier(Specifier::YEAR_WITHOUT_CENTURY_PADDED) ||
                     parser.HasFormatSpecifier(Specifier::YEAR_WITHOUT_CENTURY))) {
      year = full_year(year % 100, century_).value_or(year);
    }
    Moment moment;
    if (!duckdb::Date::TryFromDate(year, month, day, moment.day)) continue;
    Clock clock{.micros = duckdb::Time::FromTime(hour, minute, second, nanos / 1000).micros,
                .nanos = nanos % 1000,
                .places = nanos % 1000 != 0 ? nanosecond_places : microsecond_places};
    if (parser.HasFormatSpecifier(Specifier::UTC_OFFSET)) clock.offset_seconds = offset_seconds;
    if (has_time || clock.micros != 0 || clock.nanos != 0 || clock.offset_seconds) moment.clock = clock;
    return moment;
  }
  return std::nullopt;
}

std::optional<Moment> Spelling::read_moment(ByteView text, DayOrder order) const {
  if (const std::optional<Moment> moment = read_by_format(text)) return moment;
  const std::optional<WrittenDate> date = split_date(text);
  return date ? date->resolve(order, century_) : std::nullopt;
}

std::optional<Appearance> Spelling::appearance_of_date(ByteView text, DayOrder order) const {
  if (const std::optional<Moment> moment = read_by_format(text)) return appearance_of_moment(*moment);
  const std::optional<WrittenDate> date = split_date(text);
  if (!date) return std::nullopt;
  if (const std::optional<Moment> moment = date->resolve(order, century_)) {
    return date->may_be_version ? Appearance{Look::date_or_version} : appearance_of_moment(*moment);
  }
  const DayOrders orders = date->fitting_orders();
  if (orders == 0) return std::nullopt;
  if (date->order == DayOrder::unknown && order == DayOrder::unknown)
    return {{Look::unclear_date, {.day_orders = orders}}};
  return date->has_short_year() && !century_ ? std::optional(Appearance{Look::unclear_century}) : std::nullopt;
}

Appearance Spelling::appearance_of(ByteView text, ColumnSpelling column) const {
  const std::optional<PlainNumber> number = split_number(text);
  if (number && (column.decimal_mark != ',' || !number->fraction)) return appearance_of_number(text, *number);
  if (const ByteView bare = trimmed(text); bare.size() != text.size()) return appearance_of(bare, column);
  if (const auto plain = column.decimal_mark != 0 ? plain_number(text, column.decimal_mark) : std::nullopt) {
    return appearance_of(*plain);
  }
  // No DECIMAL holds these.
  if (is_any_word(text, {"nan", "inf", "-inf", "infinity", "-infinity"}))
    return {Look::decimal, {{.whole = UINT16_MAX}}};
  if (parse_boolean(text)) return {Look::boolean};
  const Appearance appearance = appearance_of_string(text, column.day_order);
  if (appearance.look < Look::number_with_unit) return appearance;
  // Spaces and points alone also group telephone numbers and addresses.
  const bool has_comma = text.find(',') != ByteView::npos;
  const bool is_number = number || (has_comma && (plain_number(text, '.') || plain_number(text, ',')));
  return is_number ? Appearance{Look::unclear_number} : appearance;
}

Appearance Spelling::appearance_of_string(ByteView text, DayOrder order) const {
  if (const std::optional<Appearance> date = appearance_of_date(text, order)) return *date;
  // Without its seconds or its half of the day, 10:30 may as well be a duration or a score.
  if (const std::optional<Clock> clock = parse_time_of_day(text);
      clock && (text.size() > 5 || !is_digit(text.back()))) {
    return appearance_of_clock(Look::time, *clock);
  }
  if (means_missing(text)) return {Look::missing};
  if (is_any_word(text, {"-", "--", "–", "—", "?", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})) {
    return {Look::placeholder};
  }
  return {is_number_with_unit(text) || plain_number(text, '.') ? Look::number_with_unit : Look::text};
}

}  // namespace lakelet

#include "formats/values/clock_times.h"

#include "formats/values/scanning.h"

namespace lakelet {
namespace {

constexpr std::int64_t micros_per_second = 1'000'000;
constexpr std::int64_t seconds_per_day = 86'400;

/// Takes a colon and the two digits of minutes or seconds.
bool take_sixtieths(ByteView& text, int& number) {
  if (text.size() < 3 || text[0] != ':' || !is_digit(text[1]) || !is_digit(text[2]) || text[1] > '5') return false;
  number = number_of(text.substr(1, 2));
  text.remove_prefix(3);
  return true;
}

void take_fraction(ByteView& text, Clock& clock) {
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !is_digit(text[1])) return;
  text.remove_prefix(1);
  const ByteView digits = take_digits(text);
  int nanos = 0;
  for (std::size_t i = 0; i < nanosecond_places; ++i) nanos = nanos * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  clock.micros = nanos / 1000;
  clock.nanos = nanos % 1000;
  clock.places = static_cast<std::uint16_t>(std::min<std::size_t>(digits.find_last_not_of('0') + 1, UINT16_MAX));
}

/// Takes AM or PM, and gives the hours to add.
std::optional<int> take_half_of_day(ByteView& text) {
  ByteView rest = text;
  take_any(rest, {" ", no_break_space, "\u202F"});
  const ByteView word = take_while(rest, [](char letter) { return is_letter(letter) || letter == '.'; });
  if (!is_any_word(word, {"am", "a.m.", "pm", "p.m."})) return std::nullopt;
  text = rest;
  return (word[0] | 0x20) == 'p' ? 12 : 0;
}

/// Takes +1, +01, +0100, +01:00 or +01:00:00.
std::optional<std::int32_t> take_signed_offset(ByteView& text) {
  ByteView rest = text;
  const bool is_west = take_any(rest, {"-", minus_sign});
  if (!is_west && !take_piece(rest, "+")) return std::nullopt;
  const ByteView digits = take_digits(rest);
  if (digits.empty() || digits.size() == 3 || digits.size() > 4) return std::nullopt;
  const int hours = number_of(digits.substr(0, 2));
  int minutes = digits.size() == 4 ? number_of(digits.substr(2)) : 0;
  int seconds = 0;
  if (digits.size() != 4 && take_sixtieths(rest, minutes)) take_sixtieths(rest, seconds);
  // No place is further from Greenwich, and 09:00-17:00 is a span of hours.
  constexpr int most_hours = 15;
  if (hours > most_hours || minutes > 59) return std::nullopt;
  text = rest;
  return (is_west ? -1 : 1) * ((hours * 60 + minutes) * 60 + seconds);
}

/// Go, JavaScript and Java name the zone after its offset: "EST", "(Eastern Standard Time)", "[America/New_York]".
void skip_zone_name(ByteView& text) {
  const bool is_enclosed =
      (text.starts_with(" (") && text.ends_with(')')) || (text.starts_with('[') && text.ends_with(']'));
  const bool is_abbreviation = text.size() >= 4 && text.size() <= 6 && text[0] == ' ' &&
                               std::ranges::all_of(text.substr(1), [](char one) { return one >= 'A' && one <= 'Z'; });
  if (is_enclosed || is_abbreviation) text = {};
}

// An abbreviation alone is not taken, as CST and IST each name several zones.
std::optional<std::int32_t> take_offset(ByteView& text) {
  ByteView rest = text;
  take_piece(rest, " ");
  const bool is_utc = take_any(rest, {"Z", "z", "UTC", "GMT", "utc"});
  const std::optional<std::int32_t> offset = take_signed_offset(rest);
  if (!is_utc && !offset) return std::nullopt;
  if (offset || rest.starts_with('[')) skip_zone_name(rest);
  text = rest;
  return offset.value_or(0);
}

/// Adds the time to `clock`, which so far has only the fraction of the second. Takes the offset that may follow.
std::optional<Clock> finish(Clock clock, int hours, int minutes, int seconds, ByteView& text) {
  clock.micros += ((hours * std::int64_t{60} + minutes) * 60 + seconds) * micros_per_second;
  // ISO 8601 allows 24:00:00 for the end of a day.
  if (hours >= 24 && (clock.micros != seconds_per_day * micros_per_second || clock.places != 0)) return std::nullopt;
  if (!text.empty()) clock.offset_seconds = take_offset(text);
  return clock;
}

}  // namespace

std::optional<Clock> take_clock(ByteView& text) {
  const ByteView digits = take_digits(text);
  if (digits.empty() || digits.size() > 2) return std::nullopt;
  int hours = number_of(digits);
  int minutes = 0;
  int seconds = 0;
  Clock clock;
  const bool has_minutes = take_sixtieths(text, minutes);
  if (has_minutes && take_sixtieths(text, seconds)) take_fraction(text, clock);
  if (const std::optional<int> half = text.size() < 2 ? std::nullopt : take_half_of_day(text)) {
    if (hours > 12) return std::nullopt;
    hours = hours % 12 + *half;
  } else if (!has_minutes) {
    return std::nullopt;
  }
  return finish(clock, hours, minutes, seconds, text);
}

std::optional<Clock> take_basic_clock(ByteView& text) {
  const ByteView digits = take_digits(text);
  if (digits.size() != 6 || digits[2] > '5' || digits[4] > '5') return std::nullopt;
  Clock clock;
  take_fraction(text, clock);
  return finish(clock, number_of(digits.substr(0, 2)), number_of(digits.substr(2, 2)), number_of(digits.substr(4)),
                text);
}

std::optional<Clock> parse_time_of_day(ByteView text) {
  const std::optional<Clock> clock = take_clock(text);
  return clock && text.empty() && !clock->offset_seconds ? clock : std::nullopt;
}

}  // namespace lakelet

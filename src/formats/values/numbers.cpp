#include "formats/values/numbers.h"

#include "columnar/casts/exact_text.h"
#include "formats/values/scanning.h"

namespace lakelet {
namespace {

/// Takes the groups after the first: of three digits, or as in India of two before the last.
bool take_groups(ByteView& text, ByteView mark, std::string& digits) {
  std::size_t size = 3;
  std::size_t first_size = 0;
  for (std::size_t groups = 0; take_piece(text, mark); ++groups) {
    if (groups != 0 && size != first_size) return false;
    const ByteView group = take_digits(text);
    size = group.size();
    if (groups == 0) first_size = size;
    if (size != 3 && (size != 2 || mark != ",")) return false;
    digits += group;
  }
  return size == 3;
}

/// A number's digits, without the zeros at its start and at the end of its fraction. Read as one integer and multiplied
/// by ten to the `exponent`, they are the number.
struct Significand {
  ByteView whole;
  ByteView fraction;
  std::int64_t exponent;

  std::int64_t size() const { return std::ssize(whole) + std::ssize(fraction); }
};

ByteView without_last_zeros(ByteView digits) {
  while (digits.ends_with('0')) digits.remove_suffix(1);
  return digits;
}

Significand significand_of(const PlainNumber& number) {
  const auto is_zero = [](char digit) { return digit == '0'; };
  Significand digits{number.whole, without_last_zeros(number.fraction.value_or("")), number.exponent.value_or(0)};
  digits.exponent -= std::ssize(digits.fraction);
  take_while(digits.whole, is_zero);
  if (digits.whole.empty()) take_while(digits.fraction, is_zero);
  return digits;
}

/// `integer` with the digits written after it, which must not overflow.
std::uint64_t append_digits(std::uint64_t integer, ByteView digits) {
  for (; digits.size() >= 8; digits.remove_prefix(8)) {
    // Neighbours are joined three times: into pairs, into fours, and into all eight.
    std::uint64_t word = load<std::uint64_t>(digits.data()) - in_each_byte('0');
    word = (word * 10 + (word >> 8U)) & 0x00FF'00FF'00FF'00FFU;
    word = (word * 100 + (word >> 16U)) & 0x0000'FFFF'0000'FFFFU;
    integer = integer * 100'000'000 + ((word * 10'000 + (word >> 32U)) & 0xFFFF'FFFFU);
  }
  for (const char digit : digits) integer = integer * 10 + static_cast<std::uint64_t>(digit - '0');
  return integer;
}

/// A quick proof, for the 16 and 17 digits that programs print, that a double lies within half of the last digit.
///
/// A power of two changes no mantissa, so `integer` / 5^places stands for the number. Division gives the nearest double
/// or its neighbour, as mantissa / 2^shift. Multiplied by 5^places * 2^shift, both are integers, doubles lie 5^places
/// apart, and the last digit is worth 2^shift. The difference is small, and so right even though the products wrap.
bool is_near_a_double(const Significand& digits) {
  // A double holds these powers exactly, but no higher one.
  static constexpr auto powers_of_five = [] {
    std::array<std::int64_t, 23> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 5;
    return powers;
  }();
  const std::int64_t places = -digits.exponent;
  if (digits.size() > 18 || places < 0 || places >= std::ssize(powers_of_five)) return false;
  const std::uint64_t integer = append_digits(append_digits(0, digits.whole), digits.fraction);
  const std::int64_t step = powers_of_five[static_cast<std::size_t>(places)];
  const auto bits =
      std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(integer)) / static_cast<double>(step));
  constexpr std::uint64_t leading_bit = 1ULL << 52U;
  const std::uint64_t mantissa = bits % leading_bit + leading_bit;
  const std::int64_t shift = 1075 - static_cast<std::int64_t>(bits / leading_bit);
  if (shift <= 0 || shift >= 63) return false;
  const std::int64_t distance = std::abs(static_cast<std::int64_t>((integer << static_cast<unsigned>(shift)) -
                                                                   mantissa * static_cast<std::uint64_t>(step)));
  return std::min(distance, std::abs(distance - step)) < std::int64_t{1} << static_cast<unsigned>(shift - 1);
}

template <class Real>
bool is_printed_back(const Significand& digits) {
  const std::string text = fmt::format("{}{}e{}", digits.whole, digits.fraction, digits.exponent);
  Real value = 0;
  return std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc() && keeps_digits(text, value);
}

}  // namespace

std::optional<PlainNumber> split_number(ByteView text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  PlainNumber number{take_digits(text)};
  if (take_piece(text, ".")) number.fraction = take_digits(text);
  if (number.whole.empty() && number.fraction.value_or("").empty()) return std::nullopt;
  if (text.empty()) return number;
  if (!take_any(text, {"e+", "E+", "e", "E"})) return std::nullopt;
  number.exponent = parse_number<std::int16_t>(text);
  return number.exponent ? std::optional(number) : std::nullopt;
}

Digits digits_of(const PlainNumber& number) {
  const auto clamped = [](std::int64_t count) {
    return static_cast<std::uint16_t>(std::clamp<std::int64_t>(count, 0, UINT16_MAX));
  };
  const Significand digits = significand_of(number);
  const std::uint16_t written = clamped(std::ssize(number.fraction.value_or("")) - number.exponent.value_or(0));
  if (digits.size() == 0) return {0, 0, written};
  std::int64_t places = -digits.exponent;
  if (places > 0 && digits.fraction.empty())
    places -= std::ssize(digits.whole) - std::ssize(without_last_zeros(digits.whole));
  return {clamped(digits.size() + digits.exponent), clamped(places), written};
}

std::optional<__uint128_t> unscaled(const PlainNumber& number, int scale) {
  const Significand digits = significand_of(number);
  std::int64_t shift = digits.exponent + scale;
  ByteView whole = digits.whole;
  for (; shift < 0 && digits.fraction.empty() && whole.ends_with('0'); ++shift) whole.remove_suffix(1);
  if (digits.size() == 0) return 0;
  if (shift < 0) return std::nullopt;
  __uint128_t size = 0;
  const auto append = [&](char digit) {
    return !__builtin_mul_overflow(size, 10, &size) && !__builtin_add_overflow(size, digit - '0', &size);
  };
  bool fits = std::ranges::all_of(whole, append) && std::ranges::all_of(digits.fraction, append);
  for (; fits && shift > 0; --shift) fits = append('0');
  return fits ? std::optional(size) : std::nullopt;
}

template <class Real>
bool keeps_digits(const PlainNumber& number) {
  using Limits = std::numeric_limits<Real>;
  const Significand digits = significand_of(number);
  const std::int64_t magnitude = digits.size() + digits.exponent;
  const bool is_in_range = magnitude > Limits::min_exponent10 && magnitude <= Limits::max_exponent10;
  if (digits.size() == 0 || (is_in_range && digits.size() <= Limits::digits10)) return true;
  return (std::is_same_v<Real, double> && is_near_a_double(digits)) || is_printed_back<Real>(digits);
}

template bool keeps_digits<float>(const PlainNumber& number);
template bool keeps_digits<double>(const PlainNumber& number);

std::optional<std::string> plain_number(ByteView text, char mark) {
  std::string plain;
  if (take_any(text, {"-", minus_sign})) {
    plain = "-";
  } else if (take_piece(text, "+")) {
    plain = "+";
  }
  const ByteView first = take_digits(text);
  if (first.empty() && !text.starts_with(mark)) return std::nullopt;
  plain += first;
  const std::array<ByteView, 6> group_marks{mark == '.' ? "," : ".", "'", "\u2019", " ", no_break_space, "\u202F"};
  const auto* group = std::ranges::find_if(group_marks, [&](ByteView one) { return text.starts_with(one); });
  if (group != group_marks.end() && (first.size() > 3 || first[0] == '0' || !take_groups(text, *group, plain))) {
    return std::nullopt;
  }
  if (take_piece(text, {&mark, 1})) {
    if (text.empty() && mark == ',') return std::nullopt;
    plain.append(".").append(take_digits(text));
  }
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  plain += text;
  return split_number(plain) ? std::optional(plain) : std::nullopt;
}

bool is_number_with_unit(ByteView text) {
  constexpr std::size_t most_unit_bytes = 4;
  take_any(text, {"(", "-"});
  take_any(text, {"$", "€", "£", "¥", "₹"});
  text = trimmed(text);
  take_any(text, {"(", "-"});
  if (text.empty() || !is_digit(text[0])) return false;
  const ByteView number =
      take_while(text, [](char letter) { return is_digit(letter) || letter == '.' || letter == ','; });
  const ByteView unit = trimmed(text);
  const bool is_apart = unit.size() != text.size();
  return (plain_number(number, '.') || plain_number(number, ',')) &&
         (is_any_word(unit, {"", ")", "-", "%", "€", "$", "£", "kg", "km", "cm", "mm", "ms"}) ||
          (is_apart && unit.size() <= most_unit_bytes && std::ranges::none_of(unit, is_digit)));
}

}  // namespace lakelet

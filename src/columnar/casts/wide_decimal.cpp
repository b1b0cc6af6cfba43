#include "columnar/casts/wide_decimal.h"

#include <duckdb/common/types/hugeint.hpp>

namespace lakelet {
namespace {

LogicalType nearest_type(int precision, int scale) {
  const int whole_digits = std::max(precision - scale, 0);
  const int fraction_digits = std::max(scale, 0);
  if (whole_digits + fraction_digits <= most_decimal_digits) {
    return LogicalType::DECIMAL(std::max(whole_digits + fraction_digits, 1), fraction_digits);
  }
  // A type such as DECIMAL(76,38) must give up digits at both ends. It keeps at least 20 whole ones.
  constexpr int usual_scale = 18;
  return LogicalType::DECIMAL(most_decimal_digits,
                              std::min(fraction_digits, std::max(usual_scale, most_decimal_digits - whole_digits)));
}

bool is_negative(ByteView bytes) { return !bytes.empty() && (bytes.back() & 0x80) != 0; }

/// Returns the decimal digits of the integer's magnitude. Zero has none.
std::string digits_of(ByteView bytes) {
  std::vector<unsigned char> magnitude(bytes.begin(), bytes.end());
  if (is_negative(bytes)) {
    for (unsigned char& byte : magnitude) byte = ~byte;
    for (unsigned char& byte : magnitude) {
      if (++byte != 0) break;
    }
  }
  std::string digits;
  while (std::ranges::any_of(magnitude, std::identity())) {
    unsigned rest = 0;
    for (unsigned char& byte : magnitude | std::views::reverse) {
      rest = rest * 256 + byte;
      byte = rest / 10;
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  }
  std::ranges::reverse(digits);
  return digits;
}

/// Returns nothing if the integer needs more than 128 bits.
std::optional<hugeint_t> as_hugeint(ByteView bytes) {
  const char sign = is_negative(bytes) ? '\xff' : '\0';
  std::array<char, sizeof(hugeint_t)> low{};
  low.fill(sign);
  const std::size_t copied = bytes.copy(low.data(), low.size());
  const auto value = load<hugeint_t>(low.data());
  if (bytes.find_first_not_of(sign, copied) != ByteView::npos || (value.upper < 0) != (sign != 0)) return std::nullopt;
  return value;
}

}  // namespace

WideDecimal::WideDecimal(int precision, int scale)
    : scale_(scale),
      type_(nearest_type(precision, scale)),
      cut_digits_(scale - DecimalType::GetScale(type_)),
      limit_(duckdb::Hugeint::POWERS_OF_TEN[DecimalType::GetWidth(type_)]) {}

std::optional<hugeint_t> WideDecimal::from_little_endian(ByteView bytes) const {
  if (cut_digits_ == 0) {
    const std::optional<hugeint_t> value =
        bytes.size() == sizeof(hugeint_t) ? load<hugeint_t>(bytes.data()) : as_hugeint(bytes);
    if (!value) return std::nullopt;
    const auto wide = std::bit_cast<__int128>(*value);
    const auto limit = std::bit_cast<__int128>(limit_);
    return wide < limit && wide > -limit ? value : std::nullopt;
  }
  std::string digits = digits_of(bytes);
  if (digits.empty()) return hugeint_t(0);
  const std::int64_t kept = std::ssize(digits) - cut_digits_;
  if (kept <= 0 || kept > DecimalType::GetWidth(type_) || digits.find_first_not_of('0', kept) != std::string::npos) {
    return std::nullopt;
  }
  digits.resize(kept, '0');
  hugeint_t value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return is_negative(bytes) ? -value : value;
}

std::string WideDecimal::to_text(ByteView bytes) const {
  const char* sign = is_negative(bytes) ? "-" : "";
  if (scale_ < 0 || scale_ > 2 * most_decimal_digits)
    return fmt::format("{}{:0>1}e{}", sign, digits_of(bytes), -scale_);
  std::string text = fmt::format("{:0>{}}", digits_of(bytes), scale_ + 1);
  if (scale_ != 0) text.insert(text.size() - scale_, ".");
  return sign + text;
}

}  // namespace lakelet

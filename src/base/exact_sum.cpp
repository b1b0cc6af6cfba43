#include "base/exact_sum.h"

#include <cmath>
#include <limits>

namespace lakelet {
namespace {

constexpr int digit_bits = 32;
constexpr std::int64_t digit_mask = 0xFFFF'FFFF;
constexpr int lowest_exponent = -1074;
// Each addition moves a digit by less than 2^32, so two sums of this many can be added without overflow.
constexpr std::uint32_t additions_between_carries = 1U << 29;

/// A finite value as an integer, and the position of its lowest bit above 2^-1074.
std::pair<std::int64_t, int> split(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int exponent = static_cast<int>((bits >> 52) & 0x7FF);
  auto mantissa = static_cast<std::int64_t>(bits & ((std::uint64_t{1} << 52) - 1));
  if (exponent != 0) mantissa |= std::int64_t{1} << 52;
  return {value < 0 ? -mantissa : mantissa, std::max(exponent - 1, 0)};
}

}  // namespace

void ExactSum::add(double value, std::int64_t times) {
  if (!std::isfinite(value)) [[unlikely]] {
    if (std::isnan(value)) {
      nans_ += times;
    } else {
      (value > 0 ? positive_infinities_ : negative_infinities_) += times;
    }
    return;
  }
  if (value == 0) return;
  const auto [mantissa, bit] = split(value);
  add_times(mantissa, times, bit);
}

void ExactSum::add_times(std::int64_t amount, std::int64_t times, int bit) {
  if (times == static_cast<std::int32_t>(times)) {
    add_scaled(Int128{amount} * times, bit);
  } else {
    add_scaled(Int128{amount} * (times & digit_mask), bit);
    add_scaled(Int128{amount} * (times >> digit_bits), bit + digit_bits);
  }
}

void ExactSum::add_product(double a, double b, std::int64_t times) {
  if (a == 0 || b == 0 || !std::isfinite(a) || !std::isfinite(b)) return;
  const auto [first, first_bit] = split(a);
  const auto [second, second_bit] = split(b);
  const Int128 product = Int128{first} * second;
  const int bit = first_bit + second_bit + lowest_exponent;
  add_times(static_cast<std::int64_t>(product & ((Int128{1} << 53) - 1)), times, bit);
  add_times(static_cast<std::int64_t>(product >> 53), times, bit + 53);
}

void ExactSum::add_product(ExactSum a, ExactSum b, int sign) {
  a.carry();
  b.carry();
  for (int i = 0; i < std::ssize(a.digits_); ++i) {
    for (int j = 0; j < std::ssize(b.digits_); ++j) {
      add_scaled(Int128{a.digits_[i]} * b.digits_[j] * sign,
                 (a.first_digit_ + i + b.first_digit_ + j) * digit_bits + lowest_exponent);
    }
  }
}

void ExactSum::add(const ExactSum& other) {
  if (!other.digits_.empty()) cover(other.first_digit_, other.first_digit_ + static_cast<int>(other.digits_.size()));
  for (int i = 0; i < std::ssize(other.digits_); ++i)
    digits_[other.first_digit_ - first_digit_ + i] += other.digits_[i];
  additions_ += other.additions_ + 1;
  if (additions_ >= additions_between_carries) carry();
  nans_ += other.nans_;
  positive_infinities_ += other.positive_infinities_;
  negative_infinities_ += other.negative_infinities_;
}

// `amount` has at most 86 bits, so once shifted it fits four digits.
void ExactSum::add_scaled(Int128 amount, int bit) {
  const int digit = bit >> 5;  // Rounds down: a product can lie below the lowest bit of a double.
  if (digit < first_digit_ || digit + 4 > first_digit_ + std::ssize(digits_)) cover(digit, digit + 4);
  amount <<= bit - digit * digit_bits;
  std::int64_t* at = &digits_[static_cast<std::size_t>(digit - first_digit_)];
  for (int i = 0; i < 3; ++i, amount >>= digit_bits) at[i] += static_cast<std::int64_t>(amount) & digit_mask;
  at[3] += static_cast<std::int64_t>(amount);
  if (++additions_ == additions_between_carries) carry();
}

void ExactSum::cover(int first_digit, int end_digit) {
  if (digits_.empty()) first_digit_ = first_digit;
  if (first_digit < first_digit_) {
    digits_.insert(digits_.begin(), static_cast<std::size_t>(first_digit_ - first_digit), 0);
    first_digit_ = first_digit;
  }
  digits_.resize(std::max(digits_.size(), static_cast<std::size_t>(end_digit - first_digit_)));
}

// Leaves every digit in [0, 2^32), but for a last one of -1 in a negative sum, and no zeros at either end.
void ExactSum::carry() {
  std::int64_t carried = 0;
  for (std::int64_t& digit : digits_) {
    carried += digit;
    digit = carried & digit_mask;
    carried >>= digit_bits;
  }
  for (; carried != 0 && carried != -1; carried >>= digit_bits) digits_.push_back(carried & digit_mask);
  while (!digits_.empty() && digits_.back() == (carried & digit_mask)) digits_.pop_back();
  if (carried == -1) digits_.push_back(-1);
  const auto first = std::ranges::find_if(digits_, [](std::int64_t digit) { return digit != 0; });
  first_digit_ += static_cast<int>(first - digits_.begin());
  digits_.erase(digits_.begin(), first);
  additions_ = 0;
}

double ExactSum::rounded() const {
  using Limits = std::numeric_limits<double>;
  if (nans_ != 0 || (positive_infinities_ != 0 && negative_infinities_ != 0)) return Limits::quiet_NaN();
  if (positive_infinities_ != 0) return Limits::infinity();
  if (negative_infinities_ != 0) return -Limits::infinity();

  ExactSum magnitude = *this;
  magnitude.carry();
  std::vector<std::int64_t>& digits = magnitude.digits_;
  if (digits.empty()) return 0;
  const bool negative = digits.back() < 0;
  if (negative) {
    for (std::int64_t& digit : digits) digit = -digit;
    magnitude.carry();
  }
  // Three digits hold more than 64 bits. Any below them are not all zero, and can only break a tie.
  const std::size_t dropped = digits.size() - std::min<std::size_t>(digits.size(), 3);
  UInt128 top = 0;
  for (std::size_t i = digits.size(); i-- > dropped;) top = (top << digit_bits) | static_cast<UInt128>(digits[i]);
  if (dropped != 0) top |= 1;
  const int exponent = (magnitude.first_digit_ + static_cast<int>(dropped)) * digit_bits + lowest_exponent;
  const double result = std::ldexp(static_cast<double>(top), exponent);
  return negative ? -result : result;
}

void ExactSum::write(ByteBuffer& out) const {
  ExactSum carried = *this;
  carried.carry();
  for (const std::int64_t count : {nans_, positive_infinities_, negative_infinities_}) out.append_signed_varint(count);
  out.append_varint(carried.digits_.size());
  if (!carried.digits_.empty()) out.append_signed_varint(carried.first_digit_);
  for (const std::int64_t digit : carried.digits_) out.append_signed_varint(digit);
}

ExactSum ExactSum::read(const char*& at) {
  ExactSum sum;
  for (std::int64_t* count : {&sum.nans_, &sum.positive_infinities_, &sum.negative_infinities_}) {
    *count = read_signed_varint(at);
  }
  sum.digits_.resize(read_varint(at));
  if (!sum.digits_.empty()) sum.first_digit_ = static_cast<int>(read_signed_varint(at));
  for (std::int64_t& digit : sum.digits_) digit = read_signed_varint(at);
  return sum;
}

}  // namespace lakelet

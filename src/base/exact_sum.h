// A sum of doubles with no rounding until it is read, so that it does not depend on order and can be undone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace lakelet {

class ExactSum {
 public:
  /// Adds `value` `times` times; a negative count takes it out again. NaN and infinities are counted apart.
  void add(double value, std::int64_t times);
  void add(const ExactSum& other);
  /// Both add a product exactly, and leave it out if a factor is not finite.
  void add_product(double a, double b, std::int64_t times);
  void add_product(ExactSum a, ExactSum b, int sign);

  bool is_finite() const { return nans_ == 0 && positive_infinities_ == 0 && negative_infinities_ == 0; }
  /// Returns the double that is nearest to the sum, with ties to even.
  double rounded() const;

  void write(ByteBuffer& out) const;
  static ExactSum read(const char*& at);

 private:
  void add_times(std::int64_t amount, std::int64_t times, int bit);
  void add_scaled(Int128 amount, int bit);
  void cover(int first_digit, int end_digit);
  void carry();

  /// The sum is Σ digits_[i] · 2^(32 · (first_digit_ + i) − 1074). A digit outgrows 32 bits until the next `carry`.
  std::vector<std::int64_t> digits_;
  int first_digit_ = 0;
  std::uint32_t additions_ = 0;
  std::int64_t nans_ = 0;
  std::int64_t positive_infinities_ = 0;
  std::int64_t negative_infinities_ = 0;
};

}  // namespace lakelet

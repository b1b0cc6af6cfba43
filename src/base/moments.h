// Exact sums of x, y, x², y² and xy, from which variances and covariances follow with no cancellation.
#pragma once

#include <optional>

#include "base/exact_sum.h"

namespace lakelet {

enum class Statistic : std::uint8_t { var_pop, var_samp, stddev_pop, stddev_samp, covar_pop, covar_samp, corr };

class Moments {
 public:
  /// For a statistic of one variable, `y` is 0.
  void add(double x, double y, std::int64_t times);
  void add(const Moments& other);

  /// Computes the statistic of `count` values by DuckDB's rules: NULL comes back as nothing, and a variance that is not
  /// finite throws InvalidInputError.
  std::optional<double> result(Statistic statistic, std::int64_t count) const;

  void write(ByteBuffer& out) const;
  static Moments read(const char*& at);

 private:
  ExactSum x_;
  ExactSum y_;
  ExactSum xx_;
  ExactSum yy_;
  ExactSum xy_;
};

}  // namespace lakelet

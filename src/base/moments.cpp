#include "base/moments.h"

#include <cmath>

#include "lakelet/error.h"

namespace lakelet {
namespace {

/// Σ(a − mean a)(b − mean b), as (n·Σab − Σa·Σb) / n.
double co_moment(const ExactSum& a, const ExactSum& b, const ExactSum& products, std::int64_t count) {
  if (!a.is_finite() || !b.is_finite()) return std::numeric_limits<double>::quiet_NaN();
  ExactSum n;
  n.add(1, count);
  ExactSum scaled;
  scaled.add_product(n, products, 1);
  scaled.add_product(a, b, -1);
  return scaled.rounded() / static_cast<double>(count);
}

double variance(const ExactSum& sum, const ExactSum& squares, std::int64_t count, std::int64_t divisor) {
  const double value = count == 1 ? 0 : co_moment(sum, sum, squares, count) / static_cast<double>(divisor);
  if (std::isfinite(value)) return value;
  throw InvalidInputError("a variance is out of range", "filter out NaN and infinite values with isfinite()");
}

}  // namespace

void Moments::add(double x, double y, std::int64_t times) {
  x_.add(x, times);
  y_.add(y, times);
  xx_.add_product(x, x, times);
  yy_.add_product(y, y, times);
  xy_.add_product(x, y, times);
}

void Moments::add(const Moments& other) {
  for (const auto sum : {&Moments::x_, &Moments::y_, &Moments::xx_, &Moments::yy_, &Moments::xy_}) {
    (this->*sum).add(other.*sum);
  }
}

std::optional<double> Moments::result(Statistic statistic, std::int64_t count) const {
  const bool sample =
      statistic == Statistic::var_samp || statistic == Statistic::stddev_samp || statistic == Statistic::covar_samp;
  const std::int64_t divisor = sample ? count - 1 : count;
  if (divisor <= 0) return std::nullopt;
  if (statistic <= Statistic::stddev_samp) {
    const double value = variance(x_, xx_, count, divisor);
    return statistic <= Statistic::var_samp ? value : std::sqrt(value);
  }
  const double covariance = co_moment(x_, y_, xy_, count) / static_cast<double>(divisor);
  if (statistic != Statistic::corr) return covariance;
  const double spread = std::sqrt(variance(x_, xx_, count, count)) * std::sqrt(variance(y_, yy_, count, count));
  return spread != 0 ? covariance / spread : std::numeric_limits<double>::quiet_NaN();
}

void Moments::write(ByteBuffer& out) const {
  for (const ExactSum* sum : {&x_, &y_, &xx_, &yy_, &xy_}) sum->write(out);
}

Moments Moments::read(const char*& at) {
  Moments moments;
  for (ExactSum* sum : {&moments.x_, &moments.y_, &moments.xx_, &moments.yy_, &moments.xy_}) *sum = ExactSum::read(at);
  return moments;
}

}  // namespace lakelet

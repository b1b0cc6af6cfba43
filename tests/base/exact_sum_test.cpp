#include "base/exact_sum.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace lakelet {
namespace {

using Limits = std::numeric_limits<double>;

double sum_of(std::initializer_list<double> values) {
  ExactSum sum;
  for (const double value : values) sum.add(value, 1);
  return sum.rounded();
}

TEST(ExactSum, RoundsOnce) {
  EXPECT_EQ(sum_of({1e100, 1.0, -1e100}), 1.0);
  EXPECT_EQ(sum_of({0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}), 1.0);
  EXPECT_EQ(sum_of({Limits::max(), Limits::max(), -Limits::max()}), Limits::max());
  EXPECT_EQ(sum_of({Limits::max(), Limits::max()}), Limits::infinity());
  EXPECT_EQ(sum_of({Limits::denorm_min(), Limits::denorm_min()}), 2 * Limits::denorm_min());
}

TEST(ExactSum, BreaksATieOnlyIfItIsOne) {
  EXPECT_EQ(sum_of({0x1p53, 1.0}), 0x1p53);
  EXPECT_EQ(sum_of({0x1p53, 1.0, 0x1p-900}), 0x1p53 + 2);
  EXPECT_EQ(sum_of({-0x1p53, -1.0, -0x1p-900}), -0x1p53 - 2);
  EXPECT_EQ(sum_of({0x1p53, 3.0, -0x1p-900}), 0x1p53 + 2);
}

TEST(ExactSum, TakesNaNAndInfinitiesOutAgain) {
  ExactSum sum;
  sum.add(2.5, 1);
  sum.add(Limits::infinity(), 1);
  sum.add(-Limits::infinity(), 2);
  EXPECT_TRUE(std::isnan(sum.rounded()));
  sum.add(Limits::infinity(), -1);
  EXPECT_EQ(sum.rounded(), -Limits::infinity());
  sum.add(-Limits::infinity(), -2);
  sum.add(Limits::quiet_NaN(), 1);
  EXPECT_TRUE(std::isnan(sum.rounded()));
  sum.add(Limits::quiet_NaN(), -1);
  EXPECT_EQ(sum.rounded(), 2.5);
}

// One IEEE addition or multiplication is itself exact and then rounded once.
TEST(ExactSum, AgreesWithOneOperationAfterNoiseAndStorage) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto any = [&] {
    return std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())), random() % 140 - 70);
  };
  for (int round = 0; round < 20'000; ++round) {
    const double a = any();
    const double b = any();
    const double noise = std::ldexp(any(), static_cast<int>(random() % 1600) - 800);
    const auto times = static_cast<std::int64_t>(random()) >> (11 + random() % 50);
    ExactSum first;
    first.add(a, 1);
    first.add(noise, times);
    ByteBuffer bytes;
    first.write(bytes);
    const char* at = bytes.data();
    ExactSum second;
    second.add(noise, -times);
    ASSERT_EQ(second.rounded(), noise * static_cast<double>(-times));
    second.add(b, 1);
    second.add(ExactSum::read(at));
    ASSERT_EQ(second.rounded(), a + b);
  }
}

}  // namespace
}  // namespace lakelet

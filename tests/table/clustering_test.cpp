#include "table/clustering.h"

#include <gtest/gtest.h>

namespace lakelet {
namespace {

TEST(HilbertTest, TheCurveVisitsEachCellOnceAndMovesOneStepAtATime) {
  for (const auto& [dimensions, bits] : {std::pair{2U, 1U}, {2U, 5U}, {3U, 3U}, {5U, 2U}}) {
    std::map<UInt128, std::vector<std::uint64_t>> cells;
    const std::uint64_t count = std::uint64_t{1} << (dimensions * bits);
    for (std::uint64_t number = 0; number < count; ++number) {
      std::vector<std::uint64_t> cell;
      for (unsigned i = 0; i < dimensions; ++i) cell.push_back((number >> (i * bits)) % (1U << bits));
      std::vector<std::uint64_t> scratch = cell;
      cells.emplace(hilbert_index(scratch, bits), cell);
    }
    ASSERT_EQ(cells.size(), count);
    for (UInt128 index = 1; index < count; ++index) {
      std::int64_t distance = 0;
      for (unsigned i = 0; i < dimensions; ++i) {
        distance += std::abs(static_cast<std::int64_t>(cells.at(index)[i] - cells.at(index - 1)[i]));
      }
      ASSERT_EQ(distance, 1);
    }
  }
}

}  // namespace
}  // namespace lakelet

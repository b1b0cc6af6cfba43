// The short cuts for few bytes and for AVX2, against the plain ways.
#include <gtest/gtest.h>
#include <xxhash.h>

#include "base/checksum.h"

namespace lakelet {
namespace {

TEST(Bytes, CompareAndCopyAsTheLibraryDoes) {
  for (std::size_t size = 0; size < 40; ++size) {
    const Bytes low(size, '\x7F');
    EXPECT_EQ(compare_bytes(low, low), 0);
    EXPECT_LT(compare_bytes(low, low + '\0'), 0);
    for (std::size_t at = 0; at < size; ++at) {
      const Bytes high = low.substr(0, at) + '\x80' + Bytes(size - at - 1, '\0');
      EXPECT_LT(compare_bytes(low + '\xFF', high), 0);
      EXPECT_GT(compare_bytes(high, low), 0);
      Bytes copy(size + 1, 'x');
      copy_bytes(high, copy.data());
      EXPECT_EQ(copy, high + 'x');
    }
  }
}

TEST(Checksum, IsTheSameWithAnyInstructions) {
  for (Bytes bytes; bytes.size() < 5000; bytes += static_cast<char>(bytes.size() * 31)) {
    ASSERT_EQ(checksum(bytes), XXH3_64bits(bytes.data(), bytes.size()));
  }
}

}  // namespace
}  // namespace lakelet

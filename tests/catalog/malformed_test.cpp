// Bytes that a faulty writer could have left behind a matching checksum.
#include <gtest/gtest.h>

#include "base/json_numbers.h"
#include "catalog/commit.h"
#include "index/block.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

TEST(Malformed, ABlockThatPointsOutsideItselfIsDamage) {
  BlockBuilder builder;
  builder.add({"key", "value", 1});
  ByteBuffer bytes;
  builder.finish(bytes);
  EXPECT_EQ(Block(bytes.view()).entry(0).value, "value");
  // The key's size, the value's, the entry's offset and the count.
  for (const std::size_t at : {std::size_t{0}, std::size_t{5}, bytes.size() - 4, bytes.size() - 2}) {
    const char sound = std::exchange(bytes.data()[at], 100);
    EXPECT_THROW(Block(bytes.view()).entry(0), CorruptDataError) << at;
    bytes.data()[at] = sound;
  }
}

TEST(Malformed, ACommitDoesNotFollowItself) {
  Record record{"", "", {{"version", 3}, {"time", 0}, {"operation", "insert"}, {"parent", 2}}};
  EXPECT_EQ(decode_commit(record).parent, 2);
  record.metadata["parent"] = 3;
  EXPECT_THROW(decode_commit(record), std::invalid_argument);
}

TEST(Malformed, AFractionIsFoundWhereverOnlyCountsBelong) {
  EXPECT_TRUE(has_fraction(parse_json(R"({"a": [{"rows": 1e300}]})", ""), {"checks"}));
  EXPECT_FALSE(has_fraction(parse_json(R"({"a": [{"rows": 1, "checks": [0.5]}]})", ""), {"checks"}));
}

}  // namespace
}  // namespace lakelet

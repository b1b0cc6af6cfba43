// Two writers whose views are each sound must not make a cycle between them.
#include <gmock/gmock.h>

#include "scratch_lake.h"

namespace lakelet {
namespace {

TEST(ViewCycleTest, RacingDefinitionsCannotCloseOne) {
  const ScratchFolder folder;
  const ScratchLake lake(folder);
  const ScratchLake other(folder);
  lake.sql(
      "CREATE MATERIALIZED VIEW a AS SELECT 1 AS n; CREATE MATERIALIZED VIEW c AS SELECT 2 AS n;"
      "CREATE MATERIALIZED VIEW b AS FROM c");
  lake.store->next_put = [&](const auto& put) {
    other.sql("CREATE OR REPLACE MATERIALIZED VIEW c AS FROM a");
    return put();
  };
  EXPECT_THAT([&] { lake.sql("CREATE OR REPLACE MATERIALIZED VIEW a AS FROM b"); },
              testing::ThrowsMessage<InvalidInputError>(testing::HasSubstr("cycle")));
  EXPECT_EQ(lake.sql("REFRESH MATERIALIZED VIEW b; FROM b"), "1");
}

}  // namespace
}  // namespace lakelet

// A run through the C++ API, on a store that loses its reply.
#include <gtest/gtest.h>

#include "api/open_lake.h"
#include "scratch_lake.h"
#include "steps/retention.h"

namespace lakelet {
namespace {

class StepRunTest : public testing::TestWithParam<bool> {
 protected:
  StepRun copy_at(const std::string& day) {
    StepRun run = lake.run("copy", {parse_timestamp(day)});
    run.append_table("copies", run.read_delta("t").upserts().to_arrow(ArrowTypes::exact));
    return run;
  }

  ScratchFolder folder;
  ScratchLake scratch{folder};
  Lake lake{std::make_shared<Lake::State>(folder.path(), scratch.database)};
};

TEST_P(StepRunTest, ARecoveredRunHasItsRowsAndItsPositionOnceAndCanBeReplayed) {
  lake.sql("CREATE TABLE t AS SELECT 1 AS id");
  copy_at("2030-01-01").commit();
  lake.sql("INSERT INTO t VALUES (2)");
  StepRun run = copy_at("2030-01-02");
  scratch.store->next_put = [&](const auto& put) {
    if (GetParam()) put();
    scratch.store->reads_fail = true;
    return PutOutcome::unknown;
  };
  std::string receipt;
  try {
    run.commit();
  } catch (const AmbiguousCommitError& error) {
    receipt = error.receipt();
  }
  scratch.store->reads_fail = false;
  lake.sql("INSERT INTO t VALUES (3)");
  lake.recover_write(receipt);
  EXPECT_EQ(scratch.sql("FROM copies ORDER BY id"), "1 2");

  lake.sql("DELETE FROM t WHERE id = 2");
  copy_at("2030-01-02").commit();
  copy_at("2030-01-03").commit();
  EXPECT_EQ(scratch.sql("FROM copies ORDER BY id"), "1 3");
}

INSTANTIATE_TEST_SUITE_P(WhetherItArrived, StepRunTest, testing::Bool());

TEST(CompactThreshold, Is256MiBUnlessItIsSet) {
  unsetenv("LAKELET_COMPACT_THRESHOLD");
  EXPECT_EQ(compact_threshold(std::nullopt), 268'435'456U);
}

}  // namespace
}  // namespace lakelet

// The commit path under the failures and races that SQL alone cannot arrange.
#include <gmock/gmock.h>

#include "scratch_lake.h"

namespace lakelet {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class CommitTest : public testing::Test {
 protected:
  CommitTest() { lake.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)"); }

  /// Runs `ours`, and lets another process commit `theirs` just before our record is put.
  void race(const std::string& ours, const std::string& theirs) {
    lake.store->next_put = [&](const auto& put) {
      other.sql(theirs);
      return put();
    };
    lake.sql(ours);
  }
  std::string rows() const { return ScratchLake(folder).sql("FROM t ORDER BY id"); }
  std::size_t data_files() const { return lake.store->list("data").size(); }

  ScratchFolder folder;
  // Every insert makes a Parquet file, so that what happens to objects shows.
  ScratchLake lake{folder, "packed_rows=0,merge_fan_in=100"};
  ScratchLake other{folder};
};

TEST_F(CommitTest, ALostReplyIsReadBack) {
  for (const PutOutcome reported : {PutOutcome::unknown, PutOutcome::exists}) {
    lake.store->next_put = [&](const auto& put) { return put(), reported; };
    lake.sql("UPDATE t SET n = n + 1");
  }
  EXPECT_EQ(rows(), "1 2 2 2");
  EXPECT_EQ(other.version(), 4);
}

TEST_F(CommitTest, AnUnknownOutcomeKeepsEveryFile) {
  lake.store->next_put = [&](const auto& put) {
    put();
    lake.store->reads_fail = true;
    return PutOutcome::unknown;
  };
  EXPECT_THROW(lake.sql("INSERT INTO t VALUES (3, 0)"), AmbiguousCommitError);
  EXPECT_EQ(rows(), "1 0 2 0 3 0");
}

TEST_F(CommitTest, ARefusedCommitLeavesNoFile) {
  const std::size_t files = data_files();
  lake.store->next_put = [](const auto&) -> PutOutcome { throw StorageError("the disk is full", ""); };
  EXPECT_THROW(lake.sql("INSERT INTO t VALUES (3, 0)"), StorageError);
  EXPECT_EQ(data_files(), files);
  EXPECT_EQ(rows(), "1 0 2 0");
}

TEST_F(CommitTest, AFailedCheckpointDoesNotFailItsCommit) {
  const ScratchLake eager(folder, "checkpoint_commits=1");
  eager.store->checkpoints_fail = true;
  eager.sql("DELETE FROM t WHERE id = 1");
  EXPECT_EQ(rows(), "2 0");
}

TEST_F(CommitTest, ARebaseRewritesNothingAndKeepsRowIdsApart) {
  const std::uint64_t writes = lake.database->store().counts().writes;
  race(
      "BEGIN; INSERT INTO t VALUES (3, 0), (4, 0); UPDATE t SET n = 7 WHERE id = 4; DELETE FROM t WHERE id = 3; COMMIT",
      "INSERT INTO t VALUES (5, 0), (6, 0)");
  EXPECT_EQ(lake.database->store().counts().writes - writes, 4) << "a lease, a Parquet file, and two tries at a record";
  EXPECT_EQ(other.sql("SELECT id, n, _row_id FROM t WHERE id > 2 ORDER BY id"), "4 7 5 5 0 2 6 0 3");
  EXPECT_THROW(other.sql("INSERT INTO t VALUES (4, 0)"), InvalidInputError);
  other.sql("INSERT INTO t VALUES (3, 0)");
}

TEST_F(CommitTest, EditsOfOneRowAreReplayed) {
  race("UPDATE t SET n = n + 1 WHERE id = 1", "UPDATE t SET n = n + 10 WHERE id = 1");
  race("UPDATE t SET n = n + 1 WHERE id = 2", "DELETE FROM t WHERE id = 2");
  EXPECT_EQ(rows(), "1 11");
}

TEST_F(CommitTest, OnlyOneWriterGetsAKey) {
  EXPECT_THAT([&] { race("INSERT INTO t VALUES (3, 1)", "INSERT INTO t VALUES (3, 2)"); },
              ThrowsMessage<InvalidInputError>(HasSubstr("id = 3")));
  EXPECT_THROW(race("UPDATE t SET id = 9 WHERE id = 1", "UPDATE t SET id = 9 WHERE id = 2"), InvalidInputError);
  EXPECT_EQ(rows(), "1 0 3 2 9 0");
}

TEST_F(CommitTest, AnEditSurvivesACompactionThatLandedMeanwhile) {
  race("DELETE FROM t WHERE id = 1",
       "INSERT INTO t VALUES (3, 0); INSERT INTO t VALUES (4, 0);"
       "INSERT INTO t VALUES (5, 0); INSERT INTO t VALUES (6, 0)");
  EXPECT_LT(other.database->log().head()->at("t").table->fragments.size(), 3);
  EXPECT_EQ(rows(), "2 0 3 0 4 0 5 0 6 0");
}

TEST_F(CommitTest, AViewNeverSkipsRowsThatRacedWithIt) {
  race("BEGIN; INSERT INTO t VALUES (3, 1); CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t; COMMIT",
       "INSERT INTO t VALUES (4, 10)");
  EXPECT_EQ(lake.sql("FROM v"), "11");
  lake.sql("INSERT INTO t VALUES (5, 100)");
  race("REFRESH MATERIALIZED VIEW v", "REFRESH MATERIALIZED VIEW v; DELETE FROM t WHERE id = 4");
  EXPECT_EQ(lake.sql("FROM v"), "101");
}

TEST_F(CommitTest, AnEditMadeBeforeAViewExistedStillReachesIt) {
  race("UPDATE t SET n = 5 WHERE id = 1", "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t");
  EXPECT_EQ(lake.sql("REFRESH MATERIALIZED VIEW v; FROM v"), "5");
}

TEST_F(CommitTest, AViewNeverLosesItsInput) {
  EXPECT_THROW(race("DROP TABLE t", "CREATE MATERIALIZED VIEW v AS FROM t"), InvalidInputError);
  EXPECT_THROW(race("CREATE MATERIALIZED VIEW w AS FROM t", "DROP TABLE t CASCADE"), NotFoundError);
  EXPECT_EQ(lake.sql("SHOW TABLES"), "");
}

TEST_F(CommitTest, ANewerFormatIsRefused) {
  Record record{"log/00000000000000000003", std::string(32, '0'), {{"version", 3}, {"features", {"telepathy"}}}};
  lake.store->put_if_absent(record.key, start_record(record).view());
  EXPECT_THAT([&] { rows(); }, ThrowsMessage<UnsupportedError>(HasSubstr("telepathy")));
  EXPECT_THROW(lake.sql("INSERT INTO t VALUES (3, 0)"), UnsupportedError);
}

}  // namespace
}  // namespace lakelet

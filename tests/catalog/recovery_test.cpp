// A commit whose outcome is unknown, and the collector's fence: the races that only a faulty store can arrange.
#include <gmock/gmock.h>

#include "catalog/history.h"
#include "catalog/recovery.h"
#include "scratch_lake.h"
#include "upkeep/check.h"
#include "upkeep/collection.h"
#include "upkeep/maintenance.h"

namespace lakelet {
namespace {

class RecoveryTest : public testing::Test {
 protected:
  RecoveryTest() { lake.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)"); }

  /// Runs `sql`, whose reply is lost, and gives the receipt.
  std::string lose_reply(const std::string& sql, bool arrives) {
    lake.store->next_put = [&](const auto& put) {
      if (arrives) put();
      lake.store->reads_fail = true;
      return PutOutcome::unknown;
    };
    try {
      lake.sql(sql);
    } catch (const AmbiguousCommitError& error) {
      lake.store->reads_fail = false;
      return error.receipt();
    }
    throw std::logic_error("the commit was not ambiguous");
  }

  Version recover(const std::string& receipt) const {
    Session session(other.database);
    return recover_write(session.workspace(), other.database->log(), other.database->environment(),
                         read_receipt(receipt));
  }

  static Collected collect(const ScratchLake& collector) {
    Session session(collector.database);
    session.writable_transaction().expire(Timestamp::max());
    session.publish(expiry_operation);
    return collect_garbage(session, {.grace_period = {}});
  }

  /// Makes enough commits for a collection to delete the slots of all earlier ones.
  void raise_floor() const {
    const Version version = other.version();
    for (Version commit = 0; commit < Tuning().upkeep_commits / 2 + 4; ++commit)
      other.sql("CREATE OR REPLACE TABLE u (n INT)");
    collect(other);
    EXPECT_GT(other.database->log().floor(), version + 1);
  }

  void expect_rows(const std::string& rows) const {
    const ScratchLake fresh(folder);
    Session session(fresh.database);
    EXPECT_EQ(fresh.sql("FROM t ORDER BY id"), rows);
    EXPECT_THAT(check_lake(session), testing::IsEmpty());
  }

  void end_leases() const {
    for (const ListedObject& lease : lake.store->list("leases")) lake.store->remove("leases/" + lease.name);
  }

  ScratchFolder folder;
  // Rows go into a Parquet file, and keys and edits into the record.
  ScratchLake lake{folder, "packed_rows=0,merge_fan_in=100"};
  ScratchLake other{folder, "merge_fan_in=100"};
};

TEST_F(RecoveryTest, ACommitThatArrivedIsNotMadeAgainEvenAfterExpiry) {
  const std::string receipt = lose_reply("INSERT INTO t VALUES (2, 0)", true);
  other.sql("DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (3, 0)");
  collect(other);
  EXPECT_EQ(recover(receipt), 3);
  expect_rows("1 0 3 0");
}

TEST_F(RecoveryTest, ALostCommitIsMadeOnceWithoutItsRowsBeingWrittenAgain) {
  const std::string receipt = lose_reply(
      "BEGIN; INSERT INTO t VALUES (2, 0), (3, 0); UPDATE t SET n = 7 WHERE id <> 2;"
      "CREATE MATERIALIZED VIEW v AS SELECT 5 AS five; COMMIT",
      false);
  other.sql("INSERT INTO t VALUES (4, 0)");
  const std::uint64_t writes = other.database->store().counts().writes;
  EXPECT_EQ(recover(receipt), 4);
  EXPECT_EQ(recover(receipt), 4);
  EXPECT_EQ(other.database->store().counts().writes, writes + 1);
  EXPECT_EQ(other.sql("FROM v"), "5");
  expect_rows("1 7 2 0 3 7 4 0");
}

TEST_F(RecoveryTest, TwoRecoveriesMakeOneCommit) {
  const std::string receipt = lose_reply("INSERT INTO t VALUES (2, 0)", false);
  other.store->next_put = [&](const auto& put) {
    lake.sql("INSERT INTO t VALUES (3, 0)");
    Session session(lake.database);
    recover_write(session.workspace(), lake.database->log(), lake.database->environment(), read_receipt(receipt));
    return put();
  };
  EXPECT_EQ(recover(receipt), 4);
  expect_rows("1 0 2 0 3 0");
}

TEST_F(RecoveryTest, ARecoveryThatConflictsOrLostItsFilesPublishesNothing) {
  const std::string edit = lose_reply("UPDATE t SET n = 1", false);
  other.sql("UPDATE t SET n = 2");
  EXPECT_THROW(recover(edit), ConflictError);

  const std::string insert = lose_reply("INSERT INTO t VALUES (2, 0)", false);
  EXPECT_EQ(collect(other).data, 0) << "its lease is left in place";
  end_leases();
  EXPECT_GT(collect(other).data, 0);
  EXPECT_THROW(recover(insert), ConflictError);
  EXPECT_THROW(recover(insert.substr(0, insert.size() - 4)), InvalidInputError);
  expect_rows("1 2");
}

TEST_F(RecoveryTest, AWriterThatMeetsTheFenceWritesAgain) {
  lake.store->next_put = [&](const auto& put) {
    end_leases();
    EXPECT_EQ(collect(other).data, 1);
    return put();
  };
  lake.sql("INSERT INTO t VALUES (2, 0)");
  expect_rows("1 0 2 0");
}

TEST_F(RecoveryTest, ACommitJustBeforeTheFenceKeepsItsFiles) {
  const std::string receipt = lose_reply("INSERT INTO t VALUES (2, 0)", false);
  end_leases();
  lake.store->next_put = [&](const auto& put) { return recover(receipt), put(); };
  Session session(lake.database);
  EXPECT_EQ(collect_garbage(session, {.grace_period = {}}).data, 0);
  expect_rows("1 0 2 0");
}

TEST_F(RecoveryTest, ASlowWriterNeverWinsAnExpiredSlot) {
  lake.store->next_put = [&](const auto& put) {
    other.sql("CREATE TABLE u (n INT); DROP TABLE u; CREATE TABLE w (n INT)");
    EXPECT_GE(collect(other).records, 2);
    const PutOutcome outcome = put();
    EXPECT_EQ(outcome, PutOutcome::exists);
    return outcome;
  };
  lake.sql("INSERT INTO t VALUES (2, 0)");
  expect_rows("1 0 2 0");
}

TEST_F(RecoveryTest, AWriterThatWinsADeletedSlotIsLeftInDoubt) {
  lake.sql("CREATE TABLE a (n INT); DROP TABLE a");
  const ScratchLake reader(folder);
  reader.sql("FROM t");
  lake.store->next_put = [&](const auto& put) {
    raise_floor();
    const PutOutcome outcome = put();
    EXPECT_EQ(outcome, PutOutcome::created);
    return outcome;
  };
  try {
    lake.sql("INSERT INTO t VALUES (2, 0)");
    FAIL() << "it was told that it had committed";
  } catch (const AmbiguousCommitError& error) {
    EXPECT_THROW(recover(error.receipt()), AmbiguousCommitError) << "its stray record is in the slot";
  }
  EXPECT_EQ(reader.sql("FROM t"), "1 0");
  EXPECT_EQ(reader.version(), other.version());
  EXPECT_TRUE(reader.database->log().read_commit(5)->is_forgotten);
  lake.sql("INSERT INTO t VALUES (3, 0)");
  expect_rows("1 0 3 0");
}

TEST_F(RecoveryTest, AWriterThatStallsAfterItsPutIsNotToldThatItFailed) {
  lake.store->next_put = [&](const auto& put) {
    put();
    other.sql("DELETE FROM t WHERE id = 2");
    raise_floor();
    return PutOutcome::exists;
  };
  EXPECT_THROW(lake.sql("INSERT INTO t VALUES (2, 0)"), AmbiguousCommitError);
  expect_rows("1 0");
}

TEST_F(RecoveryTest, AReceiptBelowTheFloorStaysAmbiguous) {
  const std::string lost = lose_reply("INSERT INTO t VALUES (2, 0)", false);
  const std::string arrived = lose_reply("INSERT INTO t VALUES (3, 0)", true);
  raise_floor();
  for (const std::string& receipt : {lost, arrived}) {
    try {
      recover(receipt);
      FAIL();
    } catch (const AmbiguousCommitError& error) {
      EXPECT_EQ(error.receipt(), receipt);
    }
  }
  expect_rows("1 0 3 0");
}

TEST_F(RecoveryTest, AStrayRecordGivesNoChangesToAReaderThatHasNotSeenTheFloor) {
  lake.sql("CREATE TABLE a (n INT); DROP TABLE a");
  const Version since = lake.database->log().head()->at("t").table->changed;
  std::optional<ScratchLake> reader;
  TablePtr table;
  lake.store->next_put = [&](const auto& put) {
    other.sql("DELETE FROM t");
    for (Version version = other.version(); version % Tuning().checkpoint_commits != 0; ++version)
      other.sql("CREATE OR REPLACE TABLE u (n INT)");
    table = reader.emplace(folder).database->log().head()->at("t").table;
    other.sql("DROP TABLE t");
    raise_floor();
    EXPECT_EQ(put(), PutOutcome::created);
    return PutOutcome::created;
  };
  EXPECT_THROW(lake.sql("INSERT INTO t VALUES (2, 0)"), AmbiguousCommitError);
  EXPECT_TRUE(std::holds_alternative<HistoryGap>(table_history(reader->database->log(), since, table)));
}

TEST_F(RecoveryTest, CompactionKeepsTheEditsThatLandedMeanwhile) {
  lake.sql("INSERT INTO t VALUES (2, 0), (3, 0), (4, 0); UPDATE t SET n = 1 WHERE id < 4");
  lake.store->next_put = [&](const auto& put) {
    other.sql("UPDATE t SET n = n + 1 WHERE id IN (1, 4); DELETE FROM t WHERE id = 2");
    return put();
  };
  const TablePtr before = lake.database->log().head()->at("t").table;
  EXPECT_EQ(maintain_table(lake.database, before->id).front(), before->version + 3);
  EXPECT_EQ(lake.database->log().head()->at("t").table->fragments.size(), 1);
  expect_rows("1 2 3 1 4 1");
}

TEST_F(RecoveryTest, AMergeNeverMissesARowThatRacedWithIt) {
  lake.store->next_put = [&](const auto& put) { return other.sql("INSERT INTO t VALUES (2, 5)"), put(); };
  lake.sql("MERGE INTO t USING (SELECT 3 AS id, 5 AS n) s ON t.n = s.n WHEN NOT MATCHED THEN INSERT");
  expect_rows("1 0 2 5");
}

TEST_F(RecoveryTest, AMergeOnTheKeyFollowsOtherKeysWithoutRunningAgain) {
  const std::uint64_t writes = lake.database->store().counts().writes;
  lake.store->next_put = [&](const auto& put) { return other.sql("INSERT INTO t VALUES (2, 5)"), put(); };
  lake.sql("MERGE INTO t USING (SELECT 3 AS id, 5 AS n) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT");
  EXPECT_EQ(lake.database->store().counts().writes - writes, 4) << "a lease, a Parquet file, and two tries at a record";
  expect_rows("1 0 2 5 3 5");
}

}  // namespace
}  // namespace lakelet

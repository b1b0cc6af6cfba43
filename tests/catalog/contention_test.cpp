// A rival commits just before each of a writer's tries, as often as it is allowed to.
#include "catalog/contention.h"

#include <gmock/gmock.h>

#include "scratch_lake.h"

namespace lakelet {
namespace {

using std::chrono::microseconds;
using std::chrono::seconds;

/// The rival was asked to wait.
struct Waiting {};

class ContentionTest : public testing::Test {
 protected:
  ContentionTest() {
    writer.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT); INSERT INTO t SELECT *, 1 FROM range(1000)");
  }

  /// A lake whose waiting takes no time.
  ScratchLake open_with(std::function<void(microseconds)> sleep, std::string_view tuning) const {
    Environment environment = Environment::system();
    environment.tuning = Tuning::parse(tuning);
    environment.sleep = std::move(sleep);
    return {folder, environment};
  }

  /// `statement` has a place for the number of the rival's commit.
  void race(const std::string& statement, bool heeds_priority = true) {
    writer.store->next_put = [=, this](const std::function<PutOutcome()>& put) {
      if (!heeds_priority) rival.store->remove(priority_key);
      try {
        rival.sql(fmt::format(fmt::runtime(statement), rival_commits + 1));
        ++rival_commits;
      } catch (const Waiting&) {
        ++rival_waits;
      }
      race(statement, heeds_priority);
      return put();
    };
  }

  ScratchFolder folder;
  ScratchLake writer = open_with([](microseconds) {}, "patience_milliseconds=0");
  ScratchLake rival = open_with([](microseconds) { throw Waiting(); }, "");
  int rival_commits = 0;
  int rival_waits = 0;
};

struct Write {
  const char* statement;
  /// What the rival does.
  const char* other;
  const char* total;
};

class LargeWriteTest : public ContentionTest, public testing::WithParamInterface<Write> {};

TEST_P(LargeWriteTest, Lands) {
  writer.sql(
      "CREATE TABLE u (n BIGINT); CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM u; INSERT INTO u VALUES (0)");
  const Version before = writer.version();
  race(GetParam().other);
  writer.sql(GetParam().statement);
  EXPECT_EQ(writer.sql("SELECT sum(v)::BIGINT FROM t WHERE id >= 0"), GetParam().total);
  EXPECT_GT(rival_waits, 0);
  EXPECT_THAT(rival_commits, testing::AllOf(testing::Gt(0), testing::Le(5)));
  EXPECT_EQ(writer.version(), before + rival_commits + 1);
  EXPECT_EQ(writer.store->open(priority_key), nullptr);
}

constexpr const char* insert = "INSERT INTO t VALUES (-{}, 0)";
INSTANTIATE_TEST_SUITE_P(Kinds, LargeWriteTest,
                         testing::Values(Write{"INSERT INTO t SELECT *, 1 FROM range(1000, 3000)", insert, "3000"},
                                         Write{"UPDATE t SET v = 2", insert, "2000"},
                                         Write{"UPDATE t SET v = 2", "UPDATE t SET v = -{} WHERE id = 7", "2000"},
                                         Write{"ALTER TABLE t ALTER v TYPE DOUBLE USING v * 3", insert, "3000"},
                                         Write{"ALTER TABLE t ALTER v SET NOT NULL", insert, "1000"},
                                         Write{"ALTER TABLE t ADD COLUMN w INTEGER DEFAULT 5", insert, "1000"},
                                         Write{"CREATE OR REPLACE TABLE t AS SELECT id, 4 AS v FROM t", insert, "4000"},
                                         Write{"BEGIN; INSERT INTO u VALUES (0); REFRESH MATERIALIZED VIEW v; COMMIT",
                                               "INSERT INTO u VALUES ({})", "1000"}));

TEST_F(ContentionTest, WritersOfOtherTablesDoNotWaitForAReplay) {
  writer.sql("CREATE TABLE u (n BIGINT)");
  Cancellation never(nullptr);
  Contention contention(*writer.store, writer.database->environment(), never);
  ASSERT_TRUE(contention.may_repeat({"T"}));
  rival.sql("INSERT INTO u VALUES (1)");
  EXPECT_THROW(rival.sql("INSERT INTO t VALUES (-1, 0)"), Waiting);
}

TEST_F(ContentionTest, WhatConflictsAgainAndAgainEndsInAnError) {
  race("UPDATE t SET v = -{} WHERE id = 7", false);
  EXPECT_THROW(writer.sql("UPDATE t SET v = 2"), ConflictError);
  EXPECT_LE(rival_commits, 12);
  EXPECT_EQ(rival.sql("SELECT count(*) FROM t WHERE v = 2"), "0");
  EXPECT_EQ(writer.store->open(priority_key), nullptr);
}

TEST_F(ContentionTest, OthersGoOnAfterItsHolderHasDied) {
  microseconds waited{};
  const ScratchLake patient = open_with([&](microseconds pause) { waited += pause; }, "");
  writer.store->replace(priority_key, R"({"id": "dead", "names": [], "micros": 3600000000, "beat": 0})");
  patient.sql("INSERT INTO t VALUES (-1, 0); INSERT INTO t VALUES (-2, 0)");
  EXPECT_THAT(waited, testing::AllOf(testing::Ge(seconds(5)), testing::Lt(seconds(6))));
}

TEST_F(ContentionTest, ADeadHolderOfAnotherTableDoesNotKeepThePriority) {
  writer.store->replace(priority_key, R"({"id": "dead", "names": ["u"], "micros": 3600000000, "beat": 0})");
  race("UPDATE t SET v = -{} WHERE id = 7");
  writer.sql("UPDATE t SET v = 2");
  EXPECT_LE(rival_commits, 5);
  EXPECT_EQ(writer.store->open(priority_key), nullptr);
}

TEST_F(ContentionTest, OthersWaitForALivingHolderOnlyAsLongAsItAsked) {
  microseconds waited{};
  const auto beat = [&](microseconds pause) {
    waited += pause;
    const Json claim{{"id", "slow"}, {"names", {"t"}}, {"micros", 20'000'000}, {"beat", waited.count()}};
    writer.store->replace(priority_key, claim.dump());
  };
  beat({});
  open_with(beat, "").sql("INSERT INTO t VALUES (-1, 0)");
  EXPECT_THAT(waited, testing::AllOf(testing::Ge(seconds(20)), testing::Lt(seconds(21))));
}

TEST_F(ContentionTest, ADamagedPriorityHoldsUpNoOne) {
  writer.store->replace(priority_key, "{");
  rival.sql("INSERT INTO t VALUES (-1, 0)");
  EXPECT_EQ(writer.store->open(priority_key), nullptr);
}

TEST_F(ContentionTest, ARebaseReadsAboutTheOtherWritersChange) {
  const auto bytes_to_rebase = [&](const std::string& statement, const std::string& other) {
    std::uint64_t before = 0;
    writer.store->next_put = [&](const std::function<PutOutcome()>& put) {
      rival.sql(other);
      before = writer.database->store().counts().bytes_read;
      return put();
    };
    writer.sql(statement);
    return writer.database->store().counts().bytes_read - before;
  };
  constexpr std::uint64_t most_bytes = 200'000;
  EXPECT_LT(bytes_to_rebase("INSERT INTO t SELECT *, 1 FROM range(1000, 1000000)", "INSERT INTO t VALUES (-1, 0)"),
            most_bytes);
  EXPECT_LT(bytes_to_rebase("UPDATE t SET v = id WHERE id >= 0", "UPDATE t SET v = 9 WHERE id = -1"), most_bytes);
}

TEST_F(ContentionTest, TheSmallerWritersKeyIsFoundAmongTheLargerOnes) {
  writer.store->next_put = [&](const std::function<PutOutcome()>& put) {
    rival.sql("INSERT INTO t VALUES (2500, 0)");
    return put();
  };
  EXPECT_THAT([&] { writer.sql("INSERT INTO t SELECT *, 1 FROM range(1000, 3000)"); },
              testing::ThrowsMessage<InvalidInputError>(testing::HasSubstr("duplicate key id = 2500")));
}

}  // namespace
}  // namespace lakelet

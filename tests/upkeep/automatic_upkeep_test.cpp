// The upkeep that refreshes do by themselves, under a clock that the tests move.
#include <gmock/gmock.h>

#include "api/open_lake.h"
#include "scratch_folder.h"
#include "store/faulty_store.h"

namespace lakelet {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

constexpr const char* totals_query =
    "SELECT a.id % 3 AS part, count(DISTINCT a.note || b.note) AS notes FROM t a JOIN t b USING (id) GROUP BY part";

struct Usage {
  std::uint64_t objects = 0;
  std::uint64_t bytes = 0;
};

class AutomaticUpkeepTest : public testing::Test {
 protected:
  void create(std::string_view tuning) {
    tuning_ = Tuning::parse(tuning);
    reopen();
    lake->sql(
        "CREATE TABLE t (id INT PRIMARY KEY, note TEXT); INSERT INTO t SELECT i, repeat(md5(i::TEXT), 20) FROM "
        "range(30) r(i)");
    lake->create_view("totals", totals_query, {RefreshPolicy::incremental});
  }

  /// As each run from cron does.
  void reopen() {
    Environment environment = Environment::system();
    environment.now = [this] { return now; };
    environment.tuning = tuning_;
    store = std::make_shared<FaultyStore>(folder.path(), environment);
    lake.emplace(std::make_shared<Lake::State>("lake", Database::open(store, {.threads = 1}, environment)));
  }

  /// Changes some rows, and refreshes a while later.
  Report refresh_after(std::chrono::microseconds pause) {
    ++changes_;
    lake->sql(fmt::format("UPDATE t SET note = repeat(md5(id || ' {0}'), 20) WHERE id % 10 = {0} % 10", changes_));
    now += pause;
    return lake->refresh();
  }

  void refresh_quietly(int times, std::chrono::microseconds pause) {
    for (int time = 0; time < times; ++time) {
      const Report report = refresh_after(pause);
      ASSERT_THAT(report.notices, testing::IsEmpty());
      ASSERT_EQ(report.views.at(0).reason, std::nullopt);
    }
  }

  Usage usage() const {
    Usage usage;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      if (entry.is_regular_file()) ++usage.objects, usage.bytes += entry.file_size();
    }
    return usage;
  }

  /// What a collection without a grace period would free.
  std::uint64_t garbage_bytes() { return lake->garbage_collect({.grace_period = {}, .dry_run = true}).bytes; }

  void expect_sound() {
    reopen();
    EXPECT_THAT(lake->check(), testing::IsEmpty());
    EXPECT_TRUE(lake->verify().ok());
  }

  /// The peaks of each quarter of that many refreshes, a minute apart.
  std::array<Usage, 4> peaks_of(int refreshes, int stretch) {
    std::array<Usage, 4> peaks;
    for (int done = 0; done < refreshes; done += stretch) {
      refresh_quietly(stretch, minutes(1));
      reopen();
      Usage& peak = peaks.at(4 * done / refreshes);
      const Usage used = usage();
      peak = {std::max(peak.objects, used.objects), std::max(peak.bytes, used.bytes)};
    }
    return peaks;
  }

  void expect_level(const std::array<Usage, 4>& peaks) {
    for (std::size_t quarter = 0; quarter < peaks.size(); ++quarter) {
      RecordProperty(fmt::format("quarter_{}", quarter + 1),
                     fmt::format("{} objects, {} bytes", peaks.at(quarter).objects, peaks.at(quarter).bytes));
    }
    EXPECT_LT(peaks[3].objects, peaks[1].objects * 11 / 10);
    EXPECT_LT(peaks[3].bytes, peaks[1].bytes * 11 / 10);
    expect_sound();
  }

  ScratchFolder folder;
  Timestamp now = Environment::system().now();
  std::shared_ptr<FaultyStore> store;
  std::optional<Lake> lake;

 private:
  Tuning tuning_;
  int changes_ = 0;
};

class DeadStateTest : public AutomaticUpkeepTest, public testing::WithParamInterface<const char*> {};

TEST_P(DeadStateTest, GoesAfterAnHourAndLeavesAllHistory) {
  create(GetParam());
  refresh_quietly(20, minutes(1));
  const std::uint64_t dead_bytes = garbage_bytes();
  EXPECT_GT(dead_bytes, 100'000);
  refresh_quietly(8, minutes(4));
  EXPECT_GT(garbage_bytes(), dead_bytes) << "rounds have come, but the hour has not passed";

  now += minutes(61);
  for (int round = 0; round < 3; ++round, now += hours(1)) {
    reopen();
    lake->refresh();
  }
  EXPECT_EQ(garbage_bytes(), 0);
  EXPECT_EQ(lake->history().size(), lake->version()) << "it takes no commit";
  for (Version version = 2; version <= lake->version(); ++version)
    lake->sql(fmt::format("SELECT max(note) FROM t AT (VERSION => {})", version));
  refresh_quietly(1, minutes(1));
  expect_sound();
}

INSTANTIATE_TEST_SUITE_P(InRecordsAndInObjects, DeadStateTest,
                         testing::Values("upkeep_commits=8", "upkeep_commits=8,record_bytes=0"));

TEST_F(AutomaticUpkeepTest, TheStateOfAnIdleBranchStays) {
  create("upkeep_commits=4,record_bytes=0");
  lake->create_branch("idle");
  refresh_quietly(20, minutes(30));
  expect_sound();
}

TEST_F(AutomaticUpkeepTest, AReaderHasAnHourAfterItsVersionExpired) {
  create("upkeep_commits=2,record_bytes=0");
  const Version version = lake->version();
  const Table old = lake->table("t");
  lake->set_retention(minutes(0));
  lake->sql("DELETE FROM t; INSERT INTO t SELECT i, '' FROM range(30) r(i)");
  lake->table("t").maintain()->result();
  refresh_quietly(1, minutes(1));
  EXPECT_THROW(lake->table("t", {version}), NotFoundError);
  refresh_quietly(11, minutes(5));
  const auto read = [&] { old.scan().for_each_row([](Result::TextRow) {}); };
  EXPECT_NO_THROW(read());
  refresh_quietly(12, minutes(5));
  EXPECT_THROW(read(), NotFoundError);
}

TEST_F(AutomaticUpkeepTest, RetentionKeepsItsWholeSpan) {
  create("upkeep_commits=4");
  lake->set_retention(hours(2));
  refresh_quietly(40, minutes(25));
  EXPECT_NO_THROW(lake->table("t", {.timestamp = now - hours(2)}));
  EXPECT_THROW(lake->table("t", {.timestamp = now - hours(4)}), NotFoundError);
}

TEST_F(AutomaticUpkeepTest, AFailedRoundIsOnlyANotice) {
  create("upkeep_commits=1000");
  lake->set_retention(minutes(1));
  lake->sql("DELETE FROM t WHERE id = 0");
  now += hours(2);
  store->next_put = [&](const auto& put) {
    const PutOutcome outcome = put();
    store->next_put = [](const auto& /*put*/) -> PutOutcome { throw StorageError("the disk is full", ""); };
    return outcome;
  };
  const Report report = lake->refresh();
  EXPECT_THAT(report.notices, testing::ElementsAre(testing::HasSubstr("could not expire old versions")));
  EXPECT_EQ(report.version, lake->version());
  refresh_quietly(1, hours(2));
  EXPECT_LT(lake->history().size(), 4);
}

TEST_F(AutomaticUpkeepTest, ARoundReadsABoundedPartOfALongHistory) {
  create("upkeep_commits=8,checkpoint_commits=8");
  lake->set_retention(hours(20));
  std::uint64_t most_reads = 0;
  for (int refresh = 0; refresh < 400; ++refresh) {
    const std::uint64_t before = lake->store_counts().reads;
    refresh_quietly(1, minutes(5));
    most_reads = std::max(most_reads, lake->store_counts().reads - before);
  }
  EXPECT_GT(lake->history().size(), 480);
  EXPECT_LT(most_reads, 300);
  EXPECT_FALSE(store->list("floors").empty()) << "the steps add up to whole collections";
  expect_sound();
}

TEST_F(AutomaticUpkeepTest, ACollectionInStepsSparesWhatARestoreBringsBack) {
  create("upkeep_commits=2,record_bytes=0");
  lake->sql("CREATE TABLE gone AS SELECT 7 AS n");
  const Version version = lake->version();
  lake->drop("gone");
  refresh_quietly(20, minutes(1));
  lake->restore("gone", version);
  lake->set_retention(minutes(15));
  refresh_quietly(60, minutes(2));
  EXPECT_FALSE(store->list("floors").empty());
  expect_sound();
}

TEST_F(AutomaticUpkeepTest, ARetainedLakeLevelsOff) {
  create("upkeep_commits=16");
  lake->set_retention(hours(1));
  expect_level(peaks_of(800, 10));
}

// tests/upkeep/test_retention.py runs this among the long tests.
TEST_F(AutomaticUpkeepTest, DISABLED_ARetainedLakeLevelsOffOverTwentyThousandRefreshes) {
  create("");
  lake->set_retention(hours(24));
  expect_level(peaks_of(20'000, 100));
}

}  // namespace
}  // namespace lakelet

// Lakelet's own threads, with DuckDB on one so that TSan sees every access that could race.
#include <gtest/gtest.h>

#include <thread>

#include "scratch_lake.h"
#include "upkeep/collection.h"
#include "upkeep/maintenance.h"

namespace lakelet {
namespace {

constexpr const char* totals =
    "SELECT k, count(*) AS n, sum(x) AS x, max(id) AS last FROM t JOIN u USING (k) GROUP BY k";

ScratchLake open_with_a_view(const ScratchFolder& folder, std::string_view tuning, unsigned rows) {
  ScratchLake lake(folder, tuning, {.threads = 4});
  lake.stop_duckdb_workers();
  lake.sql(fmt::format(
      "CREATE TABLE t (id BIGINT PRIMARY KEY, k INT, x DOUBLE); CREATE TABLE u AS SELECT range AS k FROM range(2000);"
      "INSERT INTO t SELECT range, range % 2000, 1 FROM range({});"
      "CREATE MATERIALIZED VIEW v WITH (refresh = 'incremental') AS {}",
      rows, totals));
  return lake;
}

void expect_a_right_view(const ScratchLake& lake) {
  lake.sql("REFRESH MATERIALIZED VIEW v");
  EXPECT_EQ(lake.sql("FROM v ORDER BY k"), lake.sql(fmt::format("{} ORDER BY k", totals)));
}

TEST(Concurrency, OneRefreshSharesItsWork) {
  const ScratchFolder folder;
  const ScratchLake lake = open_with_a_view(
      folder, "parallel_entries=8,packed_rows=64,row_group_rows=2048,sort_bytes=60000,merge_fan_in=2", 30'000);
  for (int round = 0; round < 6; ++round) {
    lake.sql(
        fmt::format("UPDATE t SET x = x + 1, k = (k + 1) % 2000 WHERE id % 23 = {0};"
                    "DELETE FROM u WHERE k % 50 = {0}",
                    round));
    expect_a_right_view(lake);
  }
}

TEST(Concurrency, ViewsSideBySideShareChangesIndexesAndDimensions) {
  const ScratchFolder folder;
  const ScratchLake lake = open_with_a_view(
      folder, "parallel_entries=64,fetch_rows=1000,packed_rows=64,row_group_rows=4096,merge_fan_in=2", 20'000);
  const auto query = [](int number) {
    return fmt::format("SELECT part, sum(x + {}) AS x FROM t JOIN parts USING (k) GROUP BY part", number);
  };
  constexpr int views = 5;
  lake.sql("CREATE TABLE parts AS SELECT k::INT AS k, 'a part called ' || k % 7 AS part FROM u");
  std::string names = "v";
  for (int number = 0; number < views; ++number) {
    lake.sql(fmt::format("CREATE MATERIALIZED VIEW v{} WITH (refresh = 'incremental') AS {}", number, query(number)));
    names += fmt::format(", v{}", number);
  }
  for (int round = 0; round < 6; ++round) {
    lake.sql(fmt::format("UPDATE t SET x = x + 1, k = (k + 1) % 2000 WHERE id % 23 = {}", round));
    if (round % 3 == 2) lake.sql(fmt::format("DELETE FROM parts WHERE k % 50 = {}", round));
    lake.sql("REFRESH MATERIALIZED VIEW " + names);
    for (int number = 0; number < views; ++number)
      EXPECT_EQ(lake.sql(fmt::format("FROM v{} ORDER BY part", number)), lake.sql(query(number) + " ORDER BY part"));
  }
  expect_a_right_view(lake);
}

TEST(Concurrency, CompactionAndIndexesAreUpdatedBesideOtherWork) {
  const ScratchFolder folder;
  const ScratchLake lake = open_with_a_view(
      folder, "parallel_entries=8,fetch_rows=1000,packed_rows=64,row_group_rows=4096,merge_fan_in=2", 20'000);
  for (int round = 0; round < 12; ++round) {
    lake.sql(
        fmt::format("BEGIN; INSERT INTO t SELECT 20000 + 200 * {0} + range, range, 1 FROM range(200);"
                    "UPDATE t SET k = (k + 1) % 2000 WHERE id % 97 = {0}; DELETE FROM t WHERE id IN ({0}, 100 + {0});"
                    "DELETE FROM u WHERE k % 50 = {0}; {1} COMMIT",
                    round, round % 3 == 0 ? "REFRESH MATERIALIZED VIEW v;" : ""));
    expect_a_right_view(lake);
  }
}

TEST(Concurrency, WritersRefreshesReadersAndUpkeepShareALake) {
  constexpr int rounds = 15;
  const ScratchFolder folder;
  const ScratchLake lake = open_with_a_view(folder, "packed_rows=8,checkpoint_commits=5,record_bytes=200", 100);
  const auto repeat = [](const std::function<void(int)>& work) {
    return std::jthread([work] {
      for (int round = 0; round < rounds; ++round) EXPECT_NO_THROW(work(round));
    });
  };
  const auto write = [&](int writer) {
    return repeat([&lake, writer](int round) {
      lake.sql(fmt::format("BEGIN; INSERT INTO t VALUES ({}, 1, 1); UPDATE t SET x = x - 1 WHERE id = {}; COMMIT",
                           1000 * (writer + 1) + round, writer % 2));
    });
  };
  {
    const std::string table_id = lake.database->log().head()->find("t")->table->id;
    const std::array threads{
        write(0),
        write(1),
        write(2),
        repeat([&](int) { lake.sql("REFRESH MATERIALIZED VIEW v"); }),
        repeat([&](int) { EXPECT_EQ(lake.sql("SELECT sum(x) FROM t"), "100.0"); }),
        repeat([&](int) { maintain_table(lake.database, table_id); }),
        repeat([&](int) {
          Session session(lake.database);
          collect_garbage(session, {.grace_period = {}});
        }),
    };
  }
  EXPECT_EQ(lake.sql("SELECT count(*) FROM t"), std::to_string(100 + 3 * rounds));
  expect_a_right_view(lake);
}

TEST(Concurrency, TheTasksOfShardsShareOneSession) {
  const ScratchFolder folder;
  const ScratchLake lake = open_with_a_view(folder, "packed_rows=0,fragment_rows=2048,sort_bytes=20000", 9000);
  for (const char* key : {"k", "id"}) {
    lake.sql(fmt::format("CREATE OR REPLACE MATERIALIZED VIEW v WITH (shard_by = {}) AS {}", key, totals));
    lake.sql("UPDATE t SET x = x + 1 WHERE id % 3 = 0; DELETE FROM u WHERE k % 7 = 0; REFRESH MATERIALIZED VIEW v");
    expect_a_right_view(lake);
  }
}

}  // namespace
}  // namespace lakelet

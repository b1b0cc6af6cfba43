// How often statements with parameters are planned. test_reused_plans.py checks their results in more cases.
#include <gtest/gtest.h>

#include <duckdb/optimizer/optimizer_extension.hpp>
#include <thread>

#include "api/loading.h"
#include "scratch_lake.h"

namespace lakelet {
namespace {

class PlanReuseTest : public testing::Test {
 protected:
  using Values = std::vector<Parameter>;

  explicit PlanReuseTest(bool has_workers = true) {
    if (!has_workers) lake_.stop_duckdb_workers();
    duckdb::OptimizerExtension counter;
    counter.optimizer_info = plannings_;
    counter.optimize_function = [](duckdb::OptimizerExtensionInput& input, duckdb::unique_ptr<LogicalOperator>&) {
      if (Connection::of(input.context).scope() == Connection::Scope::user)
        ++static_cast<Plannings&>(*input.info).count;
    };
    duckdb::OptimizerExtension::Register(lake_.database->duckdb().instance->config, std::move(counter));
    lake_.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, x BIGINT, word VARCHAR, seen TIMESTAMPTZ DEFAULT now());"
        "INSERT INTO t (id, x, word) SELECT range, range * 10, 'w' || range FROM range(100);"
        "CREATE TABLE lines AS SELECT (range // 3)::INT AS id, range AS line FROM range(300);"
        "CREATE VIEW tens AS SELECT id, x FROM t");
  }

  Result result_of(const std::string& text, const Values& values, bool stream = false) const {
    Session session(lake_.database);
    return run_script(session, {text, to_parameters(values)}, stream);
  }
  std::string sql(const std::string& text, const Values& values) const { return cells_of(result_of(text, values)); }

  /// Runs `work` for the numbers from 0 to 9, and gives how many plans DuckDB has made meanwhile.
  int plannings_of_ten(const std::function<void(std::int64_t)>& work) const {
    const int before = plannings_->count;
    for (std::int64_t number = 0; number < 10; ++number) work(number);
    return plannings_->count - before;
  }

  /// Expects the query to give each number times `factor`.
  int plannings_of_query(const std::string& text, std::int64_t factor = 10) const {
    return plannings_of_ten([&](std::int64_t id) { EXPECT_EQ(sql(text, {id}), std::to_string(id * factor)) << text; });
  }

  struct Plannings final : duckdb::OptimizerExtensionInfo {
    std::atomic<int> count = 0;
  };

  /// A statement is planned for its first values, and then once for all others.
  static constexpr int twice = 2;
  duckdb::shared_ptr<Plannings> plannings_ = duckdb::make_shared_ptr<Plannings>();
  ScratchFolder folder_;
  ScratchLake lake_{folder_};
};

TEST_F(PlanReuseTest, QueriesArePlannedTwice) {
  for (const char* text : {
           "SELECT x FROM t WHERE id = ?",
           "SELECT x FROM tens WHERE id = ?",
           "SELECT x FROM t WHERE id IN ($1, -$1::INT - 1, 700)",
           "SELECT x FROM t WHERE id BETWEEN $1 AND $1 AND seen < now() + INTERVAL 1 DAY",
           "SELECT x FROM t WHERE id >= ? ORDER BY id LIMIT 1",
           "SELECT max(x) FROM t WHERE id <= ?",
           "SELECT min(x) FROM t JOIN lines USING (id) WHERE t.id = ? GROUP BY word",
           "SELECT min(line) // 3 * 10 FROM t LEFT JOIN lines USING (id) WHERE t.id = ?",
           "SELECT x FROM t WHERE id IN (SELECT id FROM lines WHERE line = ? * 3)",
           "WITH one AS (FROM t WHERE word = 'w' || ?) SELECT x FROM one",
       }) {
    EXPECT_EQ(plannings_of_query(text), twice) << text;
    EXPECT_EQ(plannings_of_query(text), 0) << text;
  }
}

TEST_F(PlanReuseTest, WritesArePlannedTwiceAcrossCommits) {
  for (const char* text : {
           "INSERT INTO t (id, x) VALUES ($1 + 100, $1)",
           "UPDATE t SET x = x + $1, seen = now() WHERE id = $1::INT + 100",
           "INSERT INTO t (id, x) VALUES ($1 + 100, $1) ON CONFLICT DO UPDATE SET x = x + excluded.x",
           "MERGE INTO t USING (VALUES (?)) s(n) ON id = n + 100 WHEN MATCHED THEN UPDATE SET x = x + n",
           "DELETE FROM t WHERE id = ?",
       }) {
    EXPECT_EQ(plannings_of_ten([&](std::int64_t id) { EXPECT_EQ(sql(text, {id}), "1") << text; }), twice) << text;
  }
  EXPECT_EQ(lake_.sql("SELECT count(*), sum(x) FILTER (id >= 100) FROM t"), "100 180");
}

TEST_F(PlanReuseTest, TheRowsOfABatchShareAPlanAndSeeEachOther) {
  const auto rows = std::make_shared<std::vector<Parameters>>();
  for (std::int64_t amount = 1; amount <= 10; ++amount) rows->push_back(to_parameters({amount, amount % 2}));
  Session session(lake_.database);
  const auto add = [&](std::int64_t) {
    run_within_transaction(session, {.text = "UPDATE t SET x = x + ? WHERE id = ?", .parameter_rows = rows});
  };
  EXPECT_EQ(plannings_of_ten(add), twice);
  EXPECT_EQ(cells_of(run_script(session, {"SELECT x FROM t WHERE id < 2 ORDER BY id", {}})), "300 260");
}

TEST_F(PlanReuseTest, StoredValuesOfAnyTypeShareAPlan) {
  const Values values{std::monostate(), std::int64_t{7}, 2.0, "3", true};
  const auto store = [&](std::int64_t id) { sql("UPDATE t SET x = ? WHERE id = ?", {values[id % 5], id}); };
  EXPECT_EQ(plannings_of_ten(store), twice);
  EXPECT_EQ(lake_.sql("SELECT x FROM t WHERE id BETWEEN 5 AND 9 ORDER BY id"), "NULL 7 2 3 1");
}

TEST_F(PlanReuseTest, EachTypeAndEachLimitHasItsOwnPlan) {
  const auto find = [&](std::int64_t id) {
    const Parameter key = id % 2 == 0 ? Parameter(id) : Parameter(std::to_string(id));
    EXPECT_EQ(sql("SELECT x FROM t WHERE id = ?", {key}), std::to_string(id * 10));
  };
  EXPECT_EQ(plannings_of_ten(find), 2 * twice);
  const auto page = [&](std::int64_t id) {
    EXPECT_EQ(sql("SELECT count(*) FROM (FROM t WHERE id > ? LIMIT ?)", {id, 1 + id % 2}), std::to_string(1 + id % 2));
  };
  EXPECT_EQ(plannings_of_ten(page), 2 * twice);
}

TEST_F(PlanReuseTest, AStatementWithoutAGoodPlanForAllValuesIsTriedOnlyOnce) {
  // The first would lose its key lookup, and the others have no plan that can be kept.
  for (const char* text : {"SELECT x FROM t WHERE id + 1 = ? + 1", "SELECT range * 10 FROM range(10) WHERE range = ?",
                           "SELECT x FROM t WHERE $1 = -1 OR id = $1", "SELECT x + $1 - $1 FROM t WHERE id = $1",
                           "SELECT list_sort([x])[1] FROM t WHERE id = ?"}) {
    EXPECT_LE(plannings_of_query(text), 11) << text;
    EXPECT_EQ(plannings_of_query(text), 10) << text;
  }
}

TEST_F(PlanReuseTest, AStatementThatReadsManyRowsIsPlannedForItsValues) {
  lake_.sql("CREATE TABLE large AS SELECT range % 10 AS id FROM range(100000)");
  EXPECT_EQ(plannings_of_query("SELECT min(id) FROM large WHERE id = ?", 1), twice);
  EXPECT_EQ(plannings_of_query("SELECT min(id) FROM large WHERE id >= ?", 1), 10);
}

TEST_F(PlanReuseTest, OnlyAChangeOfWhatItNamesEndsAPlan) {
  const std::string query = "SELECT abs(x) FROM tens WHERE id = ?";
  EXPECT_EQ(plannings_of_query(query), twice);
  lake_.sql("CREATE TABLE other (a INT); CREATE VIEW others AS FROM other; UPDATE t SET x = x * 2");
  ScratchLake(folder_).sql("UPDATE t SET x = x * 2");
  EXPECT_EQ(plannings_of_query(query, 40), 0);
  for (const auto& [change, factor] : std::initializer_list<std::pair<const char*, int>>{
           {"ALTER TABLE t DROP COLUMN word", 40},
           {"CREATE INDEX by_x ON t (x)", 40},
           {"INSERT INTO t (id) FROM range(100, 5000)", 40},
           {"SET TimeZone = 'Asia/Tokyo'", 40},
           {"CREATE OR REPLACE VIEW tens AS SELECT id, id * 3 AS x FROM t", 3},
           {"CREATE TEMP VIEW tens AS SELECT id, id * 4 AS x FROM t", 4},
           {"CREATE TEMP MACRO abs(a) AS a * 5", 20},
           {"DROP VIEW temp.tens", 15},
       }) {
    lake_.sql(change);
    EXPECT_EQ(plannings_of_query(query, factor), twice) << change;
  }
}

TEST_F(PlanReuseTest, AFailureLeavesThePlanGood) {
  const std::string upsert = "INSERT INTO t (id, word) VALUES (?, ?) ON CONFLICT DO UPDATE SET x = excluded.word::INT";
  const auto fail_and_write = [&](std::int64_t id) {
    EXPECT_THROW(sql(upsert, {id, "one"}), InvalidInputError);
    EXPECT_EQ(sql(upsert, {id, "1"}), "1");
  };
  EXPECT_EQ(plannings_of_ten(fail_and_write), twice);
  EXPECT_EQ(lake_.sql("SELECT count(*) FROM t WHERE x = 1"), "10");
}

TEST_F(PlanReuseTest, AStreamKeepsItsPlanUntilItEnds) {
  const std::string query = "SELECT x FROM t WHERE id = ?";
  const auto read_two_and_drop_one = [&](std::int64_t id) {
    const Result first = result_of(query, {id}, true);
    const Result second = result_of(query, {id + 1}, true);
    result_of(query, {id + 2}, true);
    EXPECT_EQ(cells_of(second), std::to_string(id * 10 + 10));
    EXPECT_EQ(cells_of(first), std::to_string(id * 10));
  };
  EXPECT_EQ(plannings_of_ten(read_two_and_drop_one), 1 + 3);
}

TEST_F(PlanReuseTest, PlansThatAreNotUsedMakeRoom) {
  const std::string often = "SELECT x FROM t WHERE id = ?";
  const std::string once = "SELECT x FROM tens WHERE id = ?";
  plannings_of_query(often);
  plannings_of_query(once);
  for (std::int64_t number = 0; number < 300; ++number) {
    sql("SELECT ?", {number});
    if (number % 100 == 0) EXPECT_EQ(plannings_of_query(often), 0);
  }
  EXPECT_EQ(plannings_of_query(once), twice);
}

class PlanReuseConcurrency : public PlanReuseTest {
 protected:
  PlanReuseConcurrency() : PlanReuseTest(false) {}
};

TEST_F(PlanReuseConcurrency, EachThreadGetsTheRowsOfItsOwnValues) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&] {
      for (int round = 0; round < 3; ++round)
        plannings_of_query("SELECT min(x) FROM t JOIN lines USING (id) WHERE t.id = ?");
    });
  }
}

}  // namespace
}  // namespace lakelet

// A sharded view through the C++ API, whose tasks run in other lakes.
#include <gtest/gtest.h>

#include <future>

#include "lakelet/lakelet.h"
#include "scratch_folder.h"

namespace lakelet {
namespace {

constexpr const char* tables =
    "CREATE TABLE t AS SELECT range % 300 AS k, range AS n FROM range(3000);"
    "CREATE TABLE names AS SELECT range AS n, 'name ' || range % 9 AS name FROM range(3000)";

TEST(ShardedView, RunsItsTasksWhereverItIsTold) {
  const ScratchFolder folder;
  std::vector<std::string> titles;
  const RunTasks run_tasks = [&](const TaskSet& tasks) {
    titles.push_back(tasks.title);
    std::vector<std::future<std::string>> running;
    for (const std::size_t number : tasks.numbers) {
      running.push_back(std::async(std::launch::async, [&tasks, number] {
        return open(tasks.uri, {.branch = tasks.branch}).run_task(tasks.work, number);
      }));
    }
    std::vector<std::string> outcomes;
    for (std::future<std::string>& outcome : running) outcomes.push_back(outcome.get());
    return outcomes;
  };
  Lake lake = open(folder.path());
  lake.sql(tables);
  lake.create_view("v", "SELECT name, count(*) FROM t JOIN names USING (n) GROUP BY name",
                   {.shard_by = Sharding{{"n"}, 3}});
  lake.sql("DELETE FROM t WHERE k = 1");
  EXPECT_EQ(lake.refresh({.run_tasks = run_tasks}).view("v").mode, RefreshMode::incremental);
  EXPECT_EQ(titles, (std::vector<std::string>{"v: read", "v: shard", "v: combine"}));
  EXPECT_TRUE(lake.verify().ok());
}

}  // namespace
}  // namespace lakelet

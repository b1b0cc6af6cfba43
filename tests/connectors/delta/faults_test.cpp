#include <gtest/gtest.h>

#include "connectors/delta/log/listing.h"
#include "connectors/delta/scratch_table.h"

namespace lakelet::delta {
namespace {

using Ids = std::multiset<std::int64_t>;
using Put = std::function<PutOutcome()>;

std::size_t count_parquet_files(const std::filesystem::path& path) {
  const auto is_parquet = [](const auto& entry) { return entry.path().extension() == ".parquet"; };
  return static_cast<std::size_t>(
      std::ranges::count_if(std::filesystem::recursive_directory_iterator(path), is_parquet));
}

/// With `dies`, no later request succeeds either, which is all that a store sees of a killed process.
void fail_each_request(bool dies) {
  const ScratchFolder original;
  const ScratchTable first(original.path(), "row_group_rows=32");
  first.write(0, "range(9)");
  for (int state = 1; state < 10; ++state) first.write(state, fmt::format("[{}]", 100 + state));
  const Ids before = first.ids();
  Ids after = before;
  after.erase(5);
  after.insert(50);

  std::set<bool> outcomes;
  for (int failing = 0, requests = 1; failing < requests; ++failing) {
    const ScratchFolder folder;
    std::filesystem::copy(original.path(), folder.path(), std::filesystem::copy_options::recursive);
    const ScratchTable table(folder.path(), "row_group_rows=32");
    requests = 0;
    bool was_offered = false;
    table.watched->before = [&](const std::string& key) {
      const int request = requests++;
      was_offered = request == failing ? key == commit_key(10) : was_offered;
      if (request == failing || (dies && request > failing)) throw StorageError("cannot reach " + key, "injected");
    };
    bool succeeded = true;
    try {
      // This one is followed by a checkpoint.
      table.write(10, "[50]", "[5]");
    } catch (const StorageError&) {
      succeeded = false;
    }
    requests += requests > failing ? 1 : 0;
    table.watched->before = [](const std::string& /*key*/) {};

    outcomes.insert(succeeded);
    const ScratchTable restarted(folder.path());
    ASSERT_EQ(restarted.sink->contract({}), ScratchTable::contract(succeeded ? 10 : 9)) << failing;
    ASSERT_EQ(restarted.ids(), succeeded ? after : before) << failing;
    if (succeeded) continue;
    // The files of a commit that the store may have received stay.
    if (!dies && !was_offered) {
      ASSERT_EQ(count_parquet_files(folder.path()), count_parquet_files(original.path())) << failing;
    }
    (dies ? restarted : table).write(10, "[50]", "[5]");
    ASSERT_EQ(restarted.ids(), after) << failing;
  }
  EXPECT_EQ(outcomes.size(), 2);
}

TEST(DeltaFaults, OneFailedRequestLeavesTheOldStateOrTheNew) { fail_each_request(false); }

TEST(DeltaFaults, DyingAtAnyRequestLeavesTheOldStateOrTheNew) { fail_each_request(true); }

class DeltaPut : public testing::Test {
 protected:
  void SetUp() override { table.write(0, "[1, 2]"); }

  ScratchFolder folder;
  ScratchTable table{folder.path()};
  ScratchTable rival{folder.path()};
};

TEST_F(DeltaPut, ALostReplyOrARetriedRequestIsRecognised) {
  OutsideVersion state = 0;
  for (const PutOutcome reply : {PutOutcome::unknown, PutOutcome::exists}) {
    table.faulty->next_put = [&](const Put& put) { return put(), reply; };
    table.write(++state, "[3]");
  }
  table.faulty->next_put = [](const Put& /*put*/) { return PutOutcome::unknown; };
  table.write(++state, "[3]");
  EXPECT_EQ(rival.ids(), (Ids{1, 2, 3, 3, 3}));
}

TEST_F(DeltaPut, AnUnknownOutcomeKeepsItsFiles) {
  table.faulty->next_put = [&](const Put& put) {
    table.faulty->reads_fail = true;
    return put(), PutOutcome::unknown;
  };
  EXPECT_THROW(table.write(1, "[3]", "[1]"), StorageError);
  table.faulty->reads_fail = false;
  EXPECT_EQ(table.sink->contract({}), ScratchTable::contract(1));
  EXPECT_EQ(rival.ids(), (Ids{2, 3}));
}

TEST_F(DeltaPut, AVersionThatWasTakenAndTrimmedIsNotTakenAgain) {
  table.faulty->next_put = [&](const Put& put) {
    for (int state = 1; state <= 10; ++state) rival.write(state, "[4]");
    const PutOutcome outcome = put();
    for (int version = 0; version < 10; ++version) rival.faulty->remove(commit_key(version));
    return outcome;
  };
  EXPECT_THROW(table.write(1, "[3]"), StorageError);
  EXPECT_EQ(table.ids().count(3), 0);
}

TEST_F(DeltaPut, TheLoserOfARaceStoresNothing) {
  table.faulty->next_put = [&](const Put& put) { return rival.write(1, "[4]"), put(); };
  EXPECT_THROW(table.write(1, "[3]", "[1]"), ConcurrentWriteError);
  EXPECT_EQ(table.ids(), (Ids{1, 2, 4}));
  EXPECT_EQ(count_parquet_files(folder.path()), 2);
}

TEST_F(DeltaPut, AnotherToolsHarmlessCommitOnlyDelaysIt) {
  table.faulty->next_put = [&](const Put& put) {
    rival.faulty->put_if_absent(commit_key(1), R"({"commitInfo": {"operation": "VACUUM START"}})");
    return put();
  };
  table.write(1, "[3]", "[1]");
  EXPECT_EQ(table.ids(), (Ids{2, 3}));
  EXPECT_EQ(table.sink->contract(2), ScratchTable::contract(1));
}

TEST_F(DeltaPut, ASlowWriterDoesNotTakeAVersionThatWasTrimmedAway) {
  bool overtaken = false;
  table.watched->before = [&](const std::string& key) {
    if (!key.starts_with("part-") || std::exchange(overtaken, true)) return;
    for (int state = 1; state <= 10; ++state) rival.write(state, "[4]");
    for (int version = 0; version < 10; ++version) rival.faulty->remove(commit_key(version));
  };
  EXPECT_THROW(table.write(1, "[3]"), ConcurrentWriteError);
  EXPECT_EQ(table.ids().count(3), 0);
}

}  // namespace
}  // namespace lakelet::delta

#include <gtest/gtest.h>

#include "connectors/delta/scratch_table.h"

namespace lakelet::delta {
namespace {

/// Files of 1,024 rows.
constexpr const char* tuning = "row_group_rows=8192";

/// The average of 40 writes that each change two rows anywhere in the table.
std::uint64_t cost_of_updates(int rows) {
  const ScratchFolder folder;
  const ScratchTable table(folder.path(), tuning);
  table.write(0, fmt::format("range(0, {}, 2)", 2 * rows));
  table.write(1, "[]");
  constexpr int writes = 40;
  const std::uint64_t bytes = table.cost_of([&] {
    for (int i = 1; i <= writes; ++i) {
      const int id = 2 * (i * 7919 % (rows / 2));
      table.write(1 + i, fmt::format("[{}, {}]", id + 1, id + rows + 1), fmt::format("[{}, {}]", id, id + rows));
    }
  });
  EXPECT_EQ(table.ids().size(), rows);
  return bytes / writes;
}

TEST(DeltaCosts, AnUpdateCostsTheSameInATableTenTimesAsLarge) {
  EXPECT_LT(cost_of_updates(102'400), cost_of_updates(10'240) * 5 / 4);
}

TEST(DeltaCosts, AppendsAndRowsThatKeepChangingLeaveTheFullFilesAlone) {
  const ScratchFolder folder;
  const ScratchTable table(folder.path(), tuning);
  table.write(0, "range(0, 102400, 10)");
  std::set<std::string> full_files;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    if (entry.is_regular_file()) full_files.insert(entry.path().filename());
  }
  ASSERT_EQ(full_files.size(), 10);
  table.watched->before = [&](const std::string& key) { EXPECT_FALSE(full_files.contains(key)); };
  table.write(1, "[50001]");
  for (int i = 2; i < 60; ++i) table.write(i, fmt::format("[50001, {}]", i * 1730 + 3), "[50001]");
}

TEST(DeltaCosts, FilesThatOverlapAreMergedByTheFirstDeleteThatReadsThem) {
  const ScratchFolder folder;
  const ScratchTable table(folder.path(), tuning);
  constexpr int appends = 16;
  for (int i = 0; i < appends; ++i) table.write(i, fmt::format("range({}, {}, {})", i, 1024 * appends, appends));
  for (int i = 0; i < appends; ++i) table.write(appends + i, "[]", fmt::format("[{}]", 8000 + i));
  int files_read = 0;
  table.watched->before = [&](const std::string& key) { files_read += key.starts_with("part-") ? 1 : 0; };
  for (int i = 0; i < appends; ++i) table.write(2 * appends + i, "[]", fmt::format("[{}]", 3000 + i));
  // Left as they were, each delete would read half of them.
  EXPECT_LT(files_read, 5 * appends);
  EXPECT_EQ(table.ids().size(), 1022 * appends);
}

TEST(DeltaCosts, APollReadsOnlyWhatIsNew) {
  const ScratchFolder folder;
  const ScratchTable writer(folder.path(), tuning);
  writer.write(0, "range(102400)");
  for (int state = 1; state <= 10; ++state) writer.write(state, "[-1]");
  const auto checkpoint = writer.faulty->open("_delta_log/00000000000000000010.checkpoint.parquet");

  const ScratchTable reader(folder.path());
  const std::shared_ptr<VersionedSource> source = make_source(reader.folder);
  reader.watched->before = [](const std::string& key) { EXPECT_TRUE(key.starts_with("_delta_log")) << key; };
  // A new process needs only the checkpoint's metadata to see that nothing changed.
  EXPECT_LT(reader.cost_of([&] { EXPECT_EQ(source->changes(10).end, 10); }), checkpoint->size_bytes());
  EXPECT_LT(reader.cost_of([&] { source->changes(10); }), 5000);

  reader.watched->before = [](const std::string& /*key*/) {};
  writer.write(11, "[-2]", "[7]");
  source->changes(10);
  writer.write(12, "[-3]", "[70000]");
  const std::uint64_t bytes = reader.cost_of([&] {
    const SourceBatch batch = source->changes(11);
    EXPECT_EQ(reader.ids(batch.inserts), std::multiset<std::int64_t>{-3});
    EXPECT_EQ(reader.ids(batch.deletes), std::multiset<std::int64_t>{70'000});
  });
  EXPECT_LT(bytes, 20'000);
}

}  // namespace
}  // namespace lakelet::delta

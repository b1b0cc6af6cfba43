// Runs, cursors, the sorter and stepwise merging, against a std::map.
#include <gtest/gtest.h>

#include <random>

#include "columnar/row_encoder.h"
#include "index/merging.h"
#include "index/packed_leaf.h"
#include "index/sorter.h"
#include "scratch_lake.h"

namespace lakelet {
namespace {

using Model = std::map<Bytes, std::pair<Bytes, Weight>>;

Model read(IndexCursor& cursor) {
  Model entries;
  for (; cursor.valid(); cursor.next()) {
    EXPECT_TRUE(entries.empty() || entries.rbegin()->first < cursor.entry().key);
    entries[Bytes(cursor.entry().key)] = {Bytes(cursor.entry().value), cursor.entry().weight};
  }
  return entries;
}

Bytes random_key(std::mt19937_64& random) {
  Bytes key(random() % 50 == 0 ? 300 : random() % 3 * 7, 'k');
  for (auto letters = random() % 6; letters > 0; --letters) key += "\0\1a\xff"[random() % 4];
  return key;
}

RunPtr random_run(Workspace& workspace, MergeRule rule, std::mt19937_64& random, Model& model) {
  Sorter sorter(workspace, rule);
  std::set<Bytes> used;
  for (auto count = random() % 10 == 0 ? 3000 : random() % 40; count > 0; --count) {
    const Bytes key = random_key(random);
    if (rule == MergeRule::latest && !used.insert(key).second) continue;
    const Weight weight =
        rule == MergeRule::sum ? static_cast<Weight>(random() % 3) - 1 : static_cast<Weight>(random() % 2);
    const Bytes value = rule == MergeRule::sum ? "" : std::to_string(random());
    sorter.add({key, value, weight});
    model[key] = {value, weight + (rule == MergeRule::sum ? model[key].second : 0)};
    if (model[key].second == 0) model.erase(key);
  }
  return sorter.write_run();
}

class IndexTest : public testing::TestWithParam<std::tuple<MergeRule, const char*>> {};

TEST_P(IndexTest, AgreesWithAMapWhileItMerges) {
  const auto [rule, tuning] = GetParam();
  const ScratchFolder folder;
  Session session(ScratchLake(folder, fmt::format("record_bytes=1000000000,{}", tuning)).database);
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  Index index;
  Model model;
  for (int round = 0; round < 200; ++round) {
    add_run(session.workspace(), index, rule, random_run(session.workspace(), rule, random, model));
    ASSERT_LT(index.size(), 40);
    IndexCursor cursor(session.workspace(), index, rule);
    cursor.scan_all();
    ASSERT_EQ(read(cursor), model);

    // First in any order, then ascending, which takes the cursors' short cuts.
    std::vector<Bytes> prefixes(12);
    std::ranges::generate(prefixes, [&] { return random_key(random); });
    std::sort(prefixes.begin() + 4, prefixes.end());
    for (const Bytes& prefix : prefixes) {
      Model expected = model;
      std::erase_if(expected, [&](const auto& entry) { return !entry.first.starts_with(prefix); });
      cursor.scan_prefix(prefix);
      ASSERT_EQ(read(cursor), expected);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Tunings, IndexTest,
                         testing::Combine(testing::Values(MergeRule::sum, MergeRule::latest),
                                          testing::Values("", "block_bytes=40,segment_bytes=300,merge_step_bytes=50",
                                                          "merge_fan_in=2,sort_bytes=200,block_bytes=100")));

TEST(Index, HoldsEntriesLargerThanABlock) {
  const ScratchFolder folder;
  Session session(ScratchLake(folder).database);
  Sorter sorter(session.workspace(), MergeRule::sum);
  Model model;
  const Bytes stem(100'000, 'k');
  for (char last = 'a'; last <= 'z'; ++last) model[stem + last] = {"", 1};
  for (const auto& [key, entry] : model) sorter.add({key, {}, 1});
  IndexCursor cursor(session.workspace(), {sorter.write_run()}, MergeRule::sum);
  cursor.scan_all();
  EXPECT_EQ(read(cursor), model);
  cursor.scan_prefix(stem + 'q');
  EXPECT_EQ(read(cursor).size(), 1);
}

TEST(Index, PacksLeavesWhoseKeysRepeatTheirStarts) {
  const ScratchFolder folder;
  Session session(ScratchLake(folder).database);
  Sorter sorter(session.workspace(), MergeRule::sum);
  Model model;
  for (std::int64_t row = 0; row < 50'000; ++row) {
    ByteBuffer key;
    for (const std::int64_t value : {row % 500, row * 7}) encode_signed(value, key);
    if (row % 1000 == 0) key.append("a suffix that needs the long form");
    const Weight weight = row % 97 == 0 ? -row - 1 : 1;
    model[Bytes(key.view())] = {"", weight};
    sorter.add(key.view(), weight);
  }
  const RunPtr run = sorter.write_run(KeyEnding::plain, 1);
  IndexCursor cursor(session.workspace(), {run}, MergeRule::sum);
  cursor.scan_all();
  EXPECT_EQ(read(cursor), model);
  EXPECT_LT(run->size_bytes(), 4 * model.size());
}

TEST(Index, RefusesAPackedLeafThatPointsOutsideItself) {
  using namespace std::string_view_literals;
  for (const ByteView bytes : {"\x11k\0\0"sv, "\x05k\0\0"sv, "\xff\0\0"sv}) {
    ByteBuffer packed;
    ByteBuffer plain;
    packed.append(bytes);
    std::memset(packed.room(), 0, ByteBuffer::spare_bytes);
    EXPECT_THROW(unpack_leaf(packed.view(), plain), CorruptDataError);
  }
}

TEST(Index, FiltersSpareReadsAndHideNoKey) {
  constexpr std::int64_t keys = 40'000;
  const ScratchFolder folder;
  const ScratchLake lake(folder, "record_bytes=0,segment_bytes=100000");
  Session session(lake.database);
  const auto encode = [](std::int64_t key, std::optional<std::int64_t> rest = {}) {
    ByteBuffer bytes;
    encode_signed(key, bytes);
    if (rest) encode_signed(*rest, bytes);
    return Bytes(bytes.view());
  };
  Sorter sorter(session.workspace(), MergeRule::sum);
  for (std::int64_t row = 0; row < 3 * keys; ++row) sorter.add({encode(row / 3 * 2, row), {}, 1});
  IndexCursor cursor(session.workspace(), {sorter.write_run(KeyEnding::plain, 1)}, MergeRule::sum);

  for (std::int64_t key = 0; key < keys; ++key) {
    cursor.scan_key(encode(2 * key));
    ASSERT_EQ(read(cursor).size(), 3);
  }
  const std::uint64_t reads = lake.database->store().counts().reads;
  for (std::int64_t key = keys; key > 0; key -= 200) {
    cursor.scan_key(encode(2 * key + 1));
    ASSERT_FALSE(cursor.valid());
  }
  EXPECT_LT(lake.database->store().counts().reads - reads, keys / 200 / 10);
}

TEST(Index, FindsKeysByRowIdsThatWereProvisional) {
  constexpr RowId base = 1000;
  const ScratchFolder folder;
  Session session(ScratchLake(folder, "block_bytes=200").database);
  const auto encode = [](char letter, RowId id) {
    ByteBuffer key;
    key.append_byte(static_cast<std::uint8_t>(letter));
    key.append_big_endian(id);
    return Bytes(key.view());
  };
  Sorter sorter(session.workspace(), MergeRule::sum);
  std::set<Bytes> model;
  for (const char letter : {'a', 'b', 'c'}) {
    for (RowId id = base - 60; id < base + 60; id += 3) {
      sorter.add(encode(letter, id < base ? id : id - base + first_provisional_row_id), 1);
      model.insert(encode(letter, id));
    }
  }
  lakelet::Run run = *sorter.write_run(KeyEnding::row_id);
  for (Segment& segment : run.segments) segment.resolve_row_ids(base);
  const Index index{std::make_shared<const lakelet::Run>(run)};

  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  IndexCursor cursor(session.workspace(), index, MergeRule::sum);
  for (int round = 0; round < 2000; ++round) {
    const char letter = "abc"[random() % 3];
    const RowId id = base - 70 + random() % 140;
    cursor.scan(encode(letter, id), {});
    for (const Bytes& key : {encode(letter, id), encode(letter, id + random() % 40)}) {
      cursor.advance_to(key);
      const auto expected = model.lower_bound(key);
      ASSERT_EQ(cursor.valid() ? cursor.entry().key : "", expected != model.end() ? *expected : "");
    }
  }
}

TEST(Index, RetractedEntriesDoNotPileUp) {
  constexpr int live = 40'000;
  constexpr int replaced = 100;
  const ScratchFolder folder;
  Session session(ScratchLake(folder, "record_bytes=1000000000").database);
  Index index;
  const auto change = [&](int first_new, int first_old, int count) {
    Sorter sorter(session.workspace(), MergeRule::sum);
    for (int i = 0; i < count; ++i) {
      sorter.add({std::to_string(first_new + i), {}, 1});
      if (first_old >= 0) sorter.add({std::to_string(first_old + i), {}, -1});
    }
    add_run(session.workspace(), index, MergeRule::sum, sorter.write_run());
  };
  change(0, -1, live);
  for (int gone = 0; gone < 2 * live; gone += replaced) {
    change(live + gone, gone, replaced);
    std::uint64_t entries = 0;
    for (const RunPtr& run : index) entries += run->entries();
    ASSERT_LT(entries, 2 * live) << gone;
  }
}

TEST(Index, OneCommitDoesABoundedShareOfALargeMerge) {
  const ScratchFolder folder;
  Session session(ScratchLake(folder, "record_bytes=1000000000,merge_step_bytes=20000").database);
  Workspace& workspace = session.workspace();
  Index index;
  for (int run = 0; run < 4; ++run) {
    Sorter sorter(workspace, MergeRule::sum);
    for (int i = 0; i < 20'000; ++i) sorter.add({std::to_string(4 * i + run), {}, 1});
    index.push_back(sorter.write_run());
  }
  int steps = 0;
  for (; index.size() > 1; ++steps) {
    const std::uint64_t before = workspace.staging.payload_bytes();
    index = merge_some(workspace, index, MergeRule::sum, 0);
    ASSERT_LT(workspace.staging.payload_bytes() - before, 30'000);
  }
  EXPECT_GT(steps, 20);
  EXPECT_EQ(index.at(0)->entries(), 80'000);
}

}  // namespace
}  // namespace lakelet

// Seeded simulations. LAKELET_SEEDS="first count" picks the seeds, and a seed always runs the same way.
#include <gmock/gmock.h>

#include "simulation/bank.h"

namespace lakelet::simulation {
namespace {

/// Null unless it has a disk.
World* local_world() { return World::running != nullptr && !World::running->is_remote ? World::running : nullptr; }

int fail_with(int code) {
  errno = code;
  return -1;
}

TEST(Simulation, LosesAndDoublesNothing) {
  std::uint64_t first = 0;
  std::uint64_t count = 200;
  if (const char* seeds = std::getenv("LAKELET_SEEDS")) std::istringstream(seeds) >> first >> count;
  std::map<std::string, unsigned> outcomes;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    Bank bank(seed, Sabotage::none);
    EXPECT_THAT(bank.run(), testing::IsEmpty()) << "seed " << seed;
    for (const auto& [outcome, calls] : bank.outcomes) outcomes[outcome] += calls;
  }
  for (const auto& [outcome, calls] : outcomes) RecordProperty(outcome, static_cast<int>(calls));
  if (count < 200) return;
  for (const char* call : {"pay", "refresh", "collect"}) {
    for (const char* end : {"done", "refused", "in doubt", "crashed"}) {
      EXPECT_GT(outcomes[fmt::format("{} {}", call, end)], 0) << call << " " << end;
    }
  }
  for (const char* event :
       {"a floor", "a retention that expired", "a retention that collected", "a trimmed record",
        "a commit below the floor", "reshape done", "reshape crashed", "branch done", "branch crashed"}) {
    EXPECT_GT(outcomes[event], 0) << event;
  }
}

// In this run, the power fails after an expiry has checkpointed a commit that its writer has not yet made durable.
TEST(Simulation, ACheckpointDoesNotOutliveItsCommit) {
  EXPECT_THAT(Bank(401, Sabotage::none).run(), testing::IsEmpty());
}

TEST(Simulation, ASeedRepeats) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Bank first(seed, Sabotage::none);
    Bank second(seed, Sabotage::none);
    EXPECT_EQ(first.run(), second.run());
    EXPECT_EQ(first.outcomes, second.outcomes);
  }
}

class SabotageTest : public testing::TestWithParam<Sabotage> {};

TEST_P(SabotageTest, IsNoticed) {
  // Any start would do. The two sabotages that are noticed most seldom are noticed soon after this one.
  for (std::uint64_t seed = 175; seed < 1175; ++seed) {
    const std::vector<std::string> problems = Bank(seed, GetParam()).run();
    if (!problems.empty()) return RecordProperty("noticed", fmt::format("seed {}: {}", seed, problems.front()));
  }
  FAIL();
}

INSTANTIATE_TEST_SUITE_P(Safeguards, SabotageTest,
                         testing::Values(Sabotage::file_sync, Sabotage::folder_sync, Sabotage::read_back,
                                         Sabotage::fence, Sabotage::writers_floor, Sabotage::readers_floor));

}  // namespace

// The linker sends the engine's calls of these here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
int __real_fsync(int descriptor);
ssize_t __real_write(int descriptor, const void* bytes, std::size_t size_bytes);
int __real_unlink(const char* path);

int __wrap_fsync(int descriptor) {
  if (World::running == nullptr) return __real_fsync(descriptor);
  World* world = local_world();
  if (world == nullptr) return 0;
  Process& process = world->current_process();
  if (!world->step(process) || world->fails(process)) return fail_with(EIO);
  const auto path = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor));
  const Sabotage removal = std::filesystem::is_directory(path) ? Sabotage::folder_sync : Sabotage::file_sync;
  // Of the folders only the log's, since losing the lake's own would be all too plain.
  if (world->sabotage != removal || (removal == Sabotage::folder_sync && path.filename() != "log")) {
    world->disk.sync(path);
  }
  return world->step(process) ? 0 : fail_with(EIO);
}

ssize_t __wrap_write(int descriptor, const void* bytes, std::size_t size_bytes) {
  World* world = local_world();
  if (world == nullptr) return __real_write(descriptor, bytes, size_bytes);
  if (world->current_process().is_dead) return fail_with(EIO);
  if (!world->is_disk_full(world->current_process())) return __real_write(descriptor, bytes, size_bytes);
  return size_bytes > 1 && world->chance.one_in(2) ? __real_write(descriptor, bytes, size_bytes / 2)
                                                   : fail_with(ENOSPC);
}

int __wrap_unlink(const char* path) {
  World* world = local_world();
  return world != nullptr && world->current_process().is_dead ? fail_with(EIO) : __real_unlink(path);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace lakelet::simulation

// All that happens to a lake's processes and is not up to them: time, turns, faults, crashes and power losses.
#pragma once

#include "scratch_folder.h"
#include "simulation/disk.h"

namespace lakelet::simulation {

/// A safeguard that is taken away, to show that the simulation would notice.
enum class Sabotage : std::uint8_t { none, file_sync, folder_sync, read_back, fence, writers_floor, readers_floor };

struct Process {
  bool is_dead = false;
  /// How many of its requests were made to fail.
  unsigned faults = 0;
  /// It grows when the process sleeps, which takes no time for anyone else.
  std::chrono::microseconds clock_skew{};
  /// How many more steps its call may take. Past that, the call counts as one that never ends.
  std::uint64_t steps_left = UINT64_MAX;
  /// How many rounds of upkeep its call has begun.
  unsigned rounds = 0;
};

class World {
 public:
  World(std::uint64_t seed, Sabotage taken_away)
      : chance(seed),
        sabotage(taken_away),
        is_remote(seed % 2 == 0),
        scheduler(chance),
        disk(folder.path()),
        fault_rarity_(chance.pick({0, 25, 100, 400})),
        crash_rarity_(chance.pick({0, 300, 1500})) {}

  /// The one whose system calls the engine's are, while it runs.
  static inline World* running = nullptr;

  std::filesystem::path root() const { return disk.top() / "lake"; }
  Timestamp now() const { return now_; }
  void pass(std::chrono::microseconds time) { now_ += time; }
  Process& current_process() { return *processes_.at(scheduler.current()); }

  std::shared_ptr<Process> start_process() {
    const std::chrono::seconds skew(chance.one_in(3) ? static_cast<std::int64_t>(chance.below(7200)) - 3600 : 0);
    return processes_[scheduler.current()] = std::make_shared<Process>(Process{.clock_skew = skew});
  }

  void run(std::size_t actors, const std::function<void(std::size_t)>& act) {
    is_stormy_ = true;
    scheduler.run(actors, act);
    is_stormy_ = false;
    deliver(UINT64_MAX);
    if (!is_remote) lose_power();
  }

  /// Comes before each request and system call. False if the process has died by now.
  bool step(Process& process) {
    if (process.is_dead || !is_stormy_) return !process.is_dead;
    process.is_dead = --process.steps_left == 0;
    if (process.is_dead) return false;
    scheduler.pause();
    // A jump is longer than a lease.
    now_ += chance.one_in(300) ? std::chrono::milliseconds(700'000) : std::chrono::milliseconds(1);
    deliver(scheduler.steps());
    if (chance.one_in(crash_rarity_)) {
      process.is_dead = true;
      if (!is_remote && chance.one_in(2)) lose_power();
    }
    return !process.is_dead;
  }

  /// Comes before the put of a commit, where a long stall lets the floor pass the slot.
  void dawdle(const Process& process) {
    if (is_stormy_ && !process.is_dead && chance.one_in(8)) scheduler.pause(true);
  }

  /// Faults come in runs, so that the request that follows up a failed one fails too.
  bool fails(Process& process) {
    if (!is_stormy_ || !chance.one_in(last_failed_ == &process ? 2 : fault_rarity_)) {
      if (last_failed_ == &process) last_failed_ = nullptr;
      return false;
    }
    last_failed_ = &process;
    ++process.faults;
    return true;
  }

  bool is_disk_full(Process& process) {
    if (is_stormy_ && chance.one_in(10 * fault_rarity_)) full_until_ = scheduler.steps() + chance.below(100);
    if (!is_stormy_ || scheduler.steps() >= full_until_) return false;
    ++process.faults;
    return true;
  }

  /// For a request that is still on its way when its sender gives up.
  void delay(std::function<void()> request) {
    delayed_.emplace(scheduler.steps() + chance.below(300), std::move(request));
  }

  Chance chance;
  const Sabotage sabotage;
  /// Whether the store is like S3, with whole requests that go wrong, or is a disk, with system calls that do.
  const bool is_remote;
  Scheduler scheduler;
  /// The store's clock is right.
  std::map<std::string, Timestamp> written_at;
  /// These count a call of garbage collection, and a round of upkeep within a refresh.
  unsigned collections_begun = 0;
  unsigned collections_ended = 0;
  unsigned trimmed_records = 0;
  ScratchFolder folder;
  Disk disk;

 private:
  void deliver(std::uint64_t step) {
    while (!delayed_.empty() && delayed_.begin()->first <= step) delayed_.extract(delayed_.begin()).mapped()();
  }

  void lose_power() {
    for (const auto& [actor, process] : processes_) process->is_dead = true;
    disk.lose_power(chance);
  }

  std::uint64_t fault_rarity_;
  std::uint64_t crash_rarity_;
  bool is_stormy_ = false;
  Timestamp now_{std::chrono::years(56)};
  std::map<std::size_t, std::shared_ptr<Process>> processes_;
  const Process* last_failed_ = nullptr;
  std::uint64_t full_until_ = 0;
  std::multimap<std::uint64_t, std::function<void()>> delayed_;
};

}  // namespace lakelet::simulation

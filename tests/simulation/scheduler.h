// Runs several actors one at a time, switching between them as a seed decides.
#pragma once

#include <deque>
#include <functional>
#include <random>
#include <semaphore>
#include <thread>

namespace lakelet::simulation {

class Chance {
 public:
  explicit Chance(std::uint64_t seed) : bits(seed) {}

  std::uint64_t below(std::uint64_t limit) { return bits() % limit; }
  /// Never for 0.
  bool one_in(std::uint64_t count) { return count != 0 && below(count) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::mt19937_64 bits;
};

/// The turn belongs to an actor, not to a thread, so an actor may pause on any thread that it waits for.
class Scheduler {
 public:
  explicit Scheduler(Chance& chance) : chance_(chance), streak_(chance.pick({1, 4, 30})) {}

  void run(std::size_t count, const std::function<void(std::size_t)>& act) {
    actors_.resize(count);
    std::vector<std::jthread> threads(count);
    for (std::size_t actor = 0; actor < count; ++actor) {
      threads[actor] = std::jthread([&, actor] {
        actors_[actor].turn.acquire();
        act(actor);
        actors_[actor].has_ended = true;
        if (choose()) actors_[current_].turn.release();
      });
    }
    actors_[0].turn.release();
  }

  std::size_t current() const { return current_; }
  std::uint64_t steps() const { return steps_; }

  /// Lets others run: seldom for long, but then for long enough to finish whole calls.
  void pause(bool stalls = false) {
    Actor& own = actors_[current_];
    ++steps_;
    if (stalls || chance_.one_in(150)) {
      own.stalled_until = steps_ + chance_.below(1000);
    } else if (!chance_.one_in(streak_)) {
      return;
    }
    choose();
    actors_[current_].turn.release();
    own.turn.acquire();
  }

 private:
  struct Actor {
    std::binary_semaphore turn{0};
    std::uint64_t stalled_until = 0;
    bool has_ended = false;
  };

  bool choose() {
    std::vector<std::size_t> ready;
    std::vector<std::size_t> stalled;
    for (std::size_t actor = 0; actor < actors_.size(); ++actor) {
      if (!actors_[actor].has_ended) (actors_[actor].stalled_until > steps_ ? stalled : ready).push_back(actor);
    }
    if (ready.empty()) ready = stalled;
    if (ready.empty()) return false;
    current_ = ready[chance_.below(ready.size())];
    actors_[current_].stalled_until = 0;
    return true;
  }

  Chance& chance_;
  std::uint64_t streak_;
  std::deque<Actor> actors_;
  std::size_t current_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace lakelet::simulation

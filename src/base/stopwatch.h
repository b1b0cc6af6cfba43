// Times work, for a report or for a decision.
#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>

namespace lakelet {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Gives the lesser of the time that has passed and the process's CPU time. The first counts work on several threads
/// once, and the second leaves out waiting for a disk, a network or a busy machine.
class BusyStopwatch {
 public:
  /// With CLOCK_THREAD_CPUTIME_ID it counts only this thread's CPU time, for work that shares the cores with other
  /// work.
  explicit BusyStopwatch(clockid_t clock = CLOCK_PROCESS_CPUTIME_ID) : clock_(clock) {}

  double seconds() const { return std::min(elapsed_.seconds(), cpu_seconds() - cpu_start_); }
  /// The time that has passed, which is at least `seconds` and cheaper to read.
  double elapsed_seconds() const { return elapsed_.seconds(); }

 private:
  double cpu_seconds() const {
    timespec time{};
    clock_gettime(clock_, &time);
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
  }

  clockid_t clock_;
  Stopwatch elapsed_;
  double cpu_start_ = cpu_seconds();
};

}  // namespace lakelet

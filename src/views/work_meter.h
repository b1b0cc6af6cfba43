// Measures what a view's build or refresh costs, and stops a refresh that costs too much.
#pragma once

#include "base/stopwatch.h"
#include "columnar/workspace.h"

namespace lakelet {

/// It counts from its construction, and only the constructing thread may use it. A call has one at a time.
class WorkMeter {
 public:
  struct Outcome {
    bool is_finished = false;
    double seconds = 0;
  };

  explicit WorkMeter(const SortResources& resources) : WorkMeter(resources, nullptr, BusyStopwatch()) {}

  /// Runs `work`, and stops it at its first poll after `allowed_seconds`, whose answer may change as the work goes on.
  /// If the user has cancelled the call, CancelledError is thrown as usual.
  static Outcome run_within(const SortResources& resources, std::function<double()> allowed_seconds,
                            const std::function<void()>& work, BusyStopwatch stopwatch = BusyStopwatch());

  /// The time spent working, as BusyStopwatch or `Tuning::poll_microseconds` has it.
  double seconds() const;
  /// The time with all waiting, which is the only sign of work in other processes.
  double elapsed_seconds() const;

 private:
  WorkMeter(const SortResources& resources, std::function<double()> allowed_seconds, BusyStopwatch stopwatch);

  double counted_seconds() const { return static_cast<double>(polls_ * poll_microseconds_) / 1e6; }
  bool poll();

  BusyStopwatch stopwatch_;
  std::uint64_t poll_microseconds_;
  std::uint64_t polls_ = 0;
  /// How much of the elapsed time is known to have been waiting.
  double waited_seconds_ = 0;
  std::function<double()> allowed_seconds_;
  Cancellation::Watch watch_;
};

}  // namespace lakelet

#include "views/work_meter.h"

#include "lakelet/error.h"

namespace lakelet {

WorkMeter::WorkMeter(const SortResources& resources, std::function<double()> allowed_seconds, BusyStopwatch stopwatch)
    : stopwatch_(stopwatch),
      poll_microseconds_(resources.tuning.poll_microseconds),
      allowed_seconds_(std::move(allowed_seconds)),
      watch_(resources.cancellation, [this] { return poll(); }) {}

WorkMeter::Outcome WorkMeter::run_within(const SortResources& resources, std::function<double()> allowed_seconds,
                                         const std::function<void()>& work, BusyStopwatch stopwatch) {
  Outcome stopped;
  {
    const WorkMeter meter(resources, std::move(allowed_seconds), stopwatch);
    try {
      work();
      // Work that was told to stop is not trusted, even if it returns.
      if (!meter.watch_.has_stopped()) return {true, meter.seconds()};
    } catch (const CancelledError&) {
      if (!meter.watch_.has_stopped()) throw;
    }
    stopped.seconds = meter.seconds();
  }
  resources.cancellation.check_now();
  return stopped;
}

double WorkMeter::seconds() const { return poll_microseconds_ != 0 ? counted_seconds() : stopwatch_.seconds(); }

double WorkMeter::elapsed_seconds() const {
  return poll_microseconds_ != 0 ? counted_seconds() : stopwatch_.elapsed_seconds();
}

bool WorkMeter::poll() {
  ++polls_;
  if (!allowed_seconds_) return false;
  const double allowed = allowed_seconds_();
  const double elapsed = elapsed_seconds();
  // Reading the CPU time takes a system call, so it waits until the answer could be yes.
  if (elapsed - waited_seconds_ <= allowed) return false;
  const double worked = seconds();
  waited_seconds_ = elapsed - worked;
  return worked > allowed;
}

}  // namespace lakelet

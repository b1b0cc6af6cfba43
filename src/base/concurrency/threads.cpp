#include "base/concurrency/threads.h"

#include <deque>
#include <vector>

#include "base/concurrency/call_scope.h"

namespace lakelet {
namespace {

/// Work on another thread. Only its owner's thread can ask whether to cancel, so that keeps asking while it waits, also
/// when an error unwinds it. The work sees the answer.
class Running {
 public:
  Running(std::future<void> work, Cancellation& cancellation) : work_(std::move(work)), cancellation_(cancellation) {}
  Running(Running&&) = default;
  ~Running() { wait(); }

  void finish() {
    wait();
    work_.get();
  }

 private:
  void wait() {
    while (work_.valid() && work_.wait_for(poll_interval) != std::future_status::ready) {
      CallScope::is_cancelled();
      cancellation_.requested();
    }
  }

  std::future<void> work_;
  Cancellation& cancellation_;
};

}  // namespace

bool Threads::try_take() {
  std::size_t spare = spare_;
  while (spare != 0 && !spare_.compare_exchange_weak(spare, spare - 1)) {
  }
  return spare != 0;
}

void Threads::for_each(std::size_t count, Cancellation& cancellation, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> errors(count);
  const auto take_one = [&] {
    const std::size_t number = next++;
    if (number >= count) return false;
    try {
      work(number);
    } catch (...) {
      errors[number] = std::current_exception();
      next = count;
    }
    return true;
  };
  const auto take_all = [&] {
    while (take_one()) {
    }
  };
  std::deque<Job> jobs;
  // A thread that is busy at first may come free later.
  do {
    while (next + jobs.size() + 1 < count && has_spare()) {
      if (!jobs.emplace_back(*this, cancellation).try_start(take_all)) break;
    }
  } while (take_one());
  for (Job& job : jobs) job.wait();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

bool Job::try_start(const std::function<void()>& work) {
  wait();
  if (!threads_.try_take()) return false;
  const auto give_back = [](Threads* threads) { ++threads->spare_; };
  std::unique_ptr<Threads, decltype(give_back)> taken(&threads_);
  const auto should_stop = [&cancellation = cancellation_, is_owner_cancelled = CallScope::observer()] {
    return cancellation.requested() || is_owner_cancelled();
  };
  std::future<void> started;
  try {
    started = std::async(std::launch::async, [work, should_stop, taken = std::move(taken)]() mutable {
      const auto held = std::move(taken);
      const CallScope scope(should_stop, CallScope::Role::helper);
      work();
    });
  } catch (const std::system_error&) {
    return false;  // The system has no thread to give.
  }
  // The deferred future owns the wait, so that both `get` and the future's destructor go through it.
  running_ = std::async(std::launch::deferred,
                        [running = Running(std::move(started), cancellation_)]() mutable { running.finish(); });
  return true;
}

void Job::wait() {
  if (running_.valid()) running_.get();
}

}  // namespace lakelet

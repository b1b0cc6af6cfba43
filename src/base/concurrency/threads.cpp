#include "base/concurrency/threads.h"

#include <csignal>
#include <deque>
#include <utility>

#include "base/concurrency/call_scope.h"
#include "base/scope_exit.h"

namespace lakelet {

bool Threads::try_assign(Job& job) {
  const std::scoped_lock lock(mutex_);
  if (spare_ <= 0) return false;
  try {
    if (busy_ == threads_.size()) threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  } catch (const std::system_error&) {
    return false;  // The system has no thread to give.
  }
  assigned_.push_back(&job);
  job.is_running_ = true;
  ++busy_;
  --spare_;
  job_assigned_.notify_one();
  return true;
}

void Threads::serve(const std::stop_token& stop) {
  sigset_t all_signals;
  sigfillset(&all_signals);
  while (true) {
    // An idle thread must not take a signal that the program blocks in its own threads, as it does for sigwait.
    pthread_sigmask(SIG_SETMASK, &all_signals, nullptr);
    std::unique_lock lock(mutex_);
    if (!job_assigned_.wait(lock, stop, [&] { return !assigned_.empty(); })) return;
    Job& job = *assigned_.back();
    assigned_.pop_back();
    lock.unlock();
    try {
      job.work_();
    } catch (...) {
      job.error_ = std::current_exception();
    }
    lock.lock();
    job.is_running_ = false;
    --busy_;
    ++spare_;
    job_ended_.notify_all();
  }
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
  if (!jobs.empty()) {
    // The last piece may be a long one, and have work of its own to share.
    ++spare_;
    const ScopeExit take_back([&] { --spare_; });
    for (Job& job : jobs) job.wait();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

bool Job::try_start(const std::function<void()>& work) {
  wait();
  if (!threads_.has_spare()) return false;
  sigset_t owners_mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &owners_mask);
  work_ = [this, work, owners_mask, is_owner_cancelled = CallScope::observer()] {
    pthread_sigmask(SIG_SETMASK, &owners_mask, nullptr);
    const CallScope scope([&] { return cancellation_.requested() || is_owner_cancelled(); }, CallScope::Role::helper);
    work();
  };
  if (threads_.try_assign(*this)) return true;
  work_ = nullptr;
  return false;
}

void Job::join() {
  if (!work_) return;
  const auto ends_soon = [&] {
    std::unique_lock lock(threads_.mutex_);
    return threads_.job_ended_.wait_for(lock, poll_interval, [&] { return !is_running_; });
  };
  // Only the owner's thread can ask whether to cancel, so it keeps asking, even while an error unwinds it.
  while (!ends_soon()) {
    CallScope::is_cancelled();
    cancellation_.requested();
  }
  work_ = nullptr;
}

void Job::wait() {
  join();
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

}  // namespace lakelet

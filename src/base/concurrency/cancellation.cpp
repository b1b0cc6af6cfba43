#include "base/concurrency/cancellation.h"

#include "base/concurrency/call_scope.h"
#include "base/errors.h"

namespace lakelet {
namespace {

// Asking may mean waiting for Python's global lock.
constexpr std::chrono::milliseconds question_interval{25};

}  // namespace

Cancellation::Watch::Watch(Cancellation& cancellation, std::function<bool()> should_stop)
    : cancellation_(cancellation) {
  invariant(cancellation.watcher_ == std::thread::id(), "a call has one watch at a time");
  cancellation.should_stop_part_ = std::move(should_stop);
  cancellation.watcher_ = std::this_thread::get_id();
}

Cancellation::Watch::~Watch() {
  cancellation_.watcher_ = std::thread::id();
  cancellation_.should_stop_part_ = nullptr;
  cancellation_.is_part_stopped_ = false;
}

Cancellation::Cancellation(std::function<bool()> should_cancel)
    : should_cancel_(std::move(should_cancel)), next_question_(std::chrono::steady_clock::now() + question_interval) {}

bool Cancellation::requested() {
  if (!requested_ && should_cancel_ && std::this_thread::get_id() == caller_ &&
      std::chrono::steady_clock::now() >= next_question_) {
    // A wait for the store may have been given the answer first.
    requested_ = CallScope::was_cancelled_by_user() || should_cancel_();
    next_question_ = std::chrono::steady_clock::now() + question_interval;
  }
  if (std::this_thread::get_id() == watcher_ && !is_part_stopped_ && should_stop_part_()) is_part_stopped_ = true;
  return requested_ || is_part_stopped_;
}

void Cancellation::check() {
  if (requested()) throw_cancelled();
}

void Cancellation::check_now() {
  if (std::this_thread::get_id() == caller_) next_question_ = {};
  check();
}

}  // namespace lakelet

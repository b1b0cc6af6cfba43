#include "base/concurrency/cancellation.h"

#include "base/concurrency/call_scope.h"

namespace lakelet {
namespace {

// Asking may mean waiting for Python's global lock.
constexpr std::chrono::milliseconds question_interval{25};

}  // namespace

Cancellation::Cancellation(std::function<bool()> should_cancel)
    : should_cancel_(std::move(should_cancel)), next_question_(std::chrono::steady_clock::now() + question_interval) {}

bool Cancellation::requested() {
  if (!requested_ && should_cancel_ && std::this_thread::get_id() == caller_ &&
      std::chrono::steady_clock::now() >= next_question_) {
    // A wait for the store may have been given the answer first.
    requested_ = CallScope::was_cancelled_by_user() || should_cancel_();
    next_question_ = std::chrono::steady_clock::now() + question_interval;
  }
  return requested_;
}

void Cancellation::check() {
  if (requested()) throw_cancelled();
}

void Cancellation::check_now() {
  if (std::this_thread::get_id() == caller_) next_question_ = {};
  check();
}

}  // namespace lakelet

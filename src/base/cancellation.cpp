#include "base/cancellation.h"

#include "lakelet/error.h"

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
    requested_ = should_cancel_();
    next_question_ = std::chrono::steady_clock::now() + question_interval;
  }
  return requested_;
}

void Cancellation::check() {
  if (requested()) throw CancelledError("cancelled", "what was not yet committed has been discarded");
}

void Cancellation::check_now() {
  if (std::this_thread::get_id() == caller_) next_question_ = {};
  check();
}

}  // namespace lakelet

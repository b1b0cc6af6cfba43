#include "base/concurrency/call_scope.h"

#include <utility>

#include "lakelet/error.h"

namespace lakelet {
namespace {

using std::chrono::milliseconds;

/// How long a cancelled call still waits, and how much longer for its cleaning up.
constexpr milliseconds grace{1000};
constexpr milliseconds clean_up_grace{400};

thread_local CallScope* innermost = nullptr;
thread_local std::optional<std::chrono::steady_clock::time_point> clean_up_start;

}  // namespace

CallScope::CallScope(std::function<bool()> should_cancel, Role role)
    : should_cancel_(std::move(should_cancel)),
      role_(role),
      outer_(std::exchange(innermost, this)),
      next_question_(Clock::now() + poll_interval) {}

CallScope::~CallScope() { innermost = outer_; }

std::optional<CallScope::Clock::time_point> CallScope::ask_all() {
  std::optional<Clock::time_point> first;
  for (CallScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    // Asking may mean waiting for Python's global lock.
    if (!scope->cancelled_at_ && scope->should_cancel_ && Clock::now() >= scope->next_question_) {
      scope->next_question_ = Clock::now() + poll_interval;
      if (scope->should_cancel_()) scope->cancelled_at_ = Clock::now();
    }
    if (scope->cancelled_at_ && (!first || *scope->cancelled_at_ < *first)) first = scope->cancelled_at_;
  }
  // Every scope may have started helpers of its own, and they all work for this thread.
  for (CallScope* scope = innermost; first && scope != nullptr; scope = scope->outer_) {
    *scope->is_cancelled_ = true;
    if (scope->cancelled_at_ == first) break;
  }
  return first;
}

bool CallScope::is_cancelled() { return ask_all().has_value(); }

bool CallScope::was_cancelled_by_user() {
  for (const CallScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    if (scope->role_ == Role::caller && scope->cancelled_at_) return true;
  }
  return false;
}

std::function<bool()> CallScope::observer() {
  return [flag = innermost != nullptr ? innermost->is_cancelled_ : nullptr] { return flag && *flag; };
}

bool CallScope::may_give_up() {
  for (const CallScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    if (scope->should_cancel_) return true;
  }
  return CleanUpScope::is_open();
}

bool CallScope::must_give_up() {
  const std::optional<Clock::time_point> cancelled_at = ask_all();
  const Clock::time_point now = Clock::now();
  if (!clean_up_start) return cancelled_at && now >= *cancelled_at + grace;
  return now >= *clean_up_start + grace || (cancelled_at && now >= *cancelled_at + grace + clean_up_grace);
}

CleanUpScope::CleanUpScope() : outer_start_(std::exchange(clean_up_start, std::chrono::steady_clock::now())) {}

CleanUpScope::~CleanUpScope() { clean_up_start = outer_start_; }

bool CleanUpScope::is_open() { return clean_up_start.has_value(); }

void throw_cancelled() { throw CancelledError("cancelled", "what was not yet committed has been discarded"); }

}  // namespace lakelet

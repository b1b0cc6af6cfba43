// Lets a thread that waits for the store, or for a lock, learn that its call has been cancelled. The store is shared by
// all the calls of a lake and takes no token, so the thread carries one.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace lakelet {

/// How often a thread that waits asks whether to give up.
constexpr std::chrono::milliseconds poll_interval{20};

/// Says, for as long as it lives, that this thread works for a call. Scopes nest, and any one of them can cancel.
class CallScope {
 public:
  enum class Role : std::uint8_t {
    /// The thread made the call, and `should_cancel` is the user's.
    caller,
    /// The thread does a part of the call, which may be stopped while the call goes on.
    helper,
  };

  /// `should_cancel` may be empty. It is asked on this thread alone, and no more once it has answered true.
  explicit CallScope(std::function<bool()> should_cancel, Role role = Role::caller);
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope();

  /// Asks each of this thread's scopes whether to cancel.
  static bool is_cancelled();
  /// Whether a user's `should_cancel` has already returned true on this thread. It calls none of them.
  static bool was_cancelled_by_user();
  /// Returns a function that tells another thread whether this thread's innermost scope has been cancelled.
  static std::function<bool()> observer();

  /// Whether `must_give_up` can ever be true on this thread, as its scopes are now.
  static bool may_give_up();
  /// Whether a wait must end. A cancelled call waits a little longer, in which a store that works can say what became
  /// of a commit, and delete what was staged.
  static bool must_give_up();

 private:
  using Clock = std::chrono::steady_clock;

  /// Gives the time at which the first of this thread's scopes was cancelled.
  static std::optional<Clock::time_point> ask_all();

  std::function<bool()> should_cancel_;
  Role role_;
  CallScope* outer_;
  Clock::time_point next_question_;
  std::optional<Clock::time_point> cancelled_at_;
  std::shared_ptr<std::atomic<bool>> is_cancelled_ = std::make_shared<std::atomic<bool>>(false);
};

/// Marks requests that only delete what garbage collection would delete later. They are made by destructors, which no
/// one may be able to cancel, so they get a short time whether or not there is a call.
class CleanUpScope {
 public:
  CleanUpScope();
  CleanUpScope(const CleanUpScope&) = delete;
  CleanUpScope& operator=(const CleanUpScope&) = delete;
  ~CleanUpScope();

  static bool is_open();

 private:
  std::optional<std::chrono::steady_clock::time_point> outer_start_;
};

[[noreturn]] void throw_cancelled();

}  // namespace lakelet

// What every call of the public API does around its work.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "base/concurrency/call_scope.h"
#include "columnar/row_source.h"
#include "query/results/table_state.h"

namespace lakelet {

/// Runs `work` so that the user can cancel it, and so that whatever it throws is a LakeletError.
template <class Work>
auto run_call(Database& database, Work work) {
  const CallScope scope(database.options().should_cancel);
  return with_lakelet_errors(work);
}

/// Like `run_call`, and gives `work` a session on the snapshot that the table belongs to.
template <class Work>
auto run_call_on(const Table::State& table, Work work) {
  return run_call(*table.database, [&] {
    Session session(table.database, table.snapshot);
    return work(session);
  });
}

/// What a write of a draft or of a transaction works on. `rows` is null if it takes no data. It sets the `counts`.
struct EditCall {
  Session& session;
  const std::string& name;
  RowSource* rows = nullptr;
  EditCounts counts{};
};

/// A mutex that throws if its holder locks it again, as happens when the code that makes a call's data calls back.
class CallLock {
 public:
  void lock() {
    if (holder_ == std::this_thread::get_id()) {
      throw InvalidInputError(
          "a transaction, a run or a writer was called while it was reading the data of another call",
          "read what that data needs beforehand");
    }
    mutex_.lock();
    holder_ = std::this_thread::get_id();
  }

  void unlock() {
    holder_ = std::thread::id();
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
};

/// The state behind a transaction, a run or a writer, which stays open over several calls and lets in one at a time.
/// `Open` is what it holds until it ends, and has a `session()`. A call after the end throws `Error`.
template <class Open, class Error = InvalidInputError>
class CallSequence {
 public:
  CallSequence(std::unique_ptr<Open> open, std::string ended_message, const char* ended_hint)
      : open_(std::move(open)), ended_message_(std::move(ended_message)), ended_hint_(ended_hint) {}

  template <class Work>
  auto call(Work work) {
    const std::scoped_lock lock(mutex_);
    if (!open_) throw Error(ended_message_, ended_hint_);
    // The call may end the sequence while its own data still lies in the database's buffers.
    const DatabasePtr database = open_->session().shared_database();
    database->check_process();
    open_->session().workspace().cancellation.begin_call();
    return run_call(*database, [&] { return work(*open_); });
  }

  /// Makes a call that ends the sequence, whether it succeeds or fails.
  template <class Work>
  auto last_call(Work work) {
    return call([&](Open& /*open*/) { return work(*std::exchange(open_, nullptr)); });
  }

  void roll_back() {
    const std::scoped_lock lock(mutex_);
    if (!open_) return;
    const CallScope scope(open_->session().database().options().should_cancel);
    open_.reset();
  }

  bool is_active() {
    const std::scoped_lock lock(mutex_);
    return open_ != nullptr;
  }

 protected:
  /// Ends the sequence from within a call.
  void end() { open_.reset(); }

 private:
  CallLock mutex_;
  std::unique_ptr<Open> open_;
  std::string ended_message_;
  const char* ended_hint_;
};

}  // namespace lakelet

#include "query/session.h"

#include <thread>

namespace lakelet {
namespace {

DatabasePtr usable(DatabasePtr database) {
  database->check_process();
  return database;
}

}  // namespace

Session::Attempt::Attempt(Session& session, SnapshotPtr snapshot)
    : staging(session.database().store(), session.database().environment()),
      workspace{session.connection_.context(), staging,
                session.database().cache(),    session.database().memory(),
                session.cancellation_,         session.database().environment().tuning},
      transaction(session.database().log(), session.database().environment(), workspace, std::move(snapshot)) {}

Session::Session(DatabasePtr database, SnapshotPtr snapshot)
    : database_(usable(std::move(database))),
      cancellation_(database_->options().should_cancel),
      connection_(*this, Connection::Scope::lake) {
  attempt_.emplace(*this, snapshot ? std::move(snapshot) : database_->log().head());
}

Session::~Session() {
  connection_.stop();
  if (user_connection_) user_connection_->stop();
}

Transaction& Session::writable_transaction() {
  if (database_->options().read_only) {
    throw InvalidInputError(fmt::format("the lake at {} is open read-only", database_->store().address("")),
                            "open it without read_only to write");
  }
  return attempt_->transaction;
}

Connection& Session::user_connection() {
  if (!user_connection_) user_connection_.emplace(*this, Connection::Scope::user);
  return *user_connection_;
}

void Session::commit(const std::string& operation) {
  const bool has_writes = attempt_->transaction.has_writes();
  SnapshotPtr committed = attempt_->transaction.commit(operation);
  attempt_.emplace(*this, std::move(committed));
  try {
    if (user_connection_) user_connection_->commit();
  } catch (const duckdb::Exception& error) {
    if (!has_writes) throw;
    // TEMP objects have a commit of their own, which can clash with another thread's once ours cannot be undone.
    throw LakeletError(fmt::format("version {} was committed, but its changes to TEMP objects were not: {}",
                                   base()->version, duckdb::ErrorData(error).RawMessage()),
                       "do not repeat its writes to the lake; give each thread TEMP objects of its own");
  }
}

void Session::roll_back() {
  connection_.roll_back();
  if (user_connection_) user_connection_->roll_back();
  attempt_.emplace(*this, database_->log().head());
}

void Session::transact(const std::string& operation, const std::function<void()>& work) {
  // Every conflict means that another writer succeeded, so the limit only ends a wait that has become absurd.
  constexpr int most_attempts = 500;
  constexpr std::uint64_t longest_wait_micros = 50'000;
  for (int attempt = 1;; ++attempt) {
    try {
      with_lakelet_errors([&] {
        work();
        commit(operation);
      });
      return;
    } catch (const ConflictError&) {
      if (attempt == most_attempts) throw;
    }
    const std::uint64_t wait_micros = std::min(std::uint64_t{250} << std::min(attempt, 16), longest_wait_micros);
    std::this_thread::sleep_for(std::chrono::microseconds(database_->environment().random() % wait_micros));
    roll_back();
  }
}

}  // namespace lakelet

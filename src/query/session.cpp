#include "query/session.h"

#include "catalog/contention.h"

namespace lakelet {
namespace {

DatabasePtr in_this_process(DatabasePtr database) {
  database->check_process();
  return database;
}

}  // namespace

Session::Attempt::Attempt(Session& session, std::shared_ptr<Staging> place, SnapshotPtr snapshot, Version lake_version)
    : staging(std::move(place)),
      workspace{{session.database().cache(), session.database().threads(), session.cancellation_,
                 session.database().environment().tuning, &session.database().memory(), staging.get()},
                session.connection_.context(),
                *staging},
      transaction(session.database().log(), session.database().environment(), workspace, std::move(snapshot),
                  lake_version) {}

void Session::begin(SnapshotPtr snapshot) {
  Log& log = database_->log();
  const LakePtr lake = snapshot ? log.known() : log.latest();
  if (!snapshot) snapshot = log.own_ref(*lake).head;
  auto staging =
      std::make_shared<Staging>(database_->store(), database_->environment(), database_->leases(), lake->version);
  attempt_.emplace(*this, std::move(staging), std::move(snapshot), lake->version);
  has_lost_temporary_writes_ = false;
  if (user_connection_) first_settings_ = user_connection_->settings();
}

Session::Session(DatabasePtr database, SnapshotPtr snapshot)
    : database_(in_this_process(std::move(database))),
      cancellation_(database_->options().should_cancel),
      connection_(*this, Connection::Scope::lake) {
  begin(std::move(snapshot));
}

Session::Session(Session& owner, const Writes& writes)
    : database_(owner.database_),
      cancellation_([&owner] { return owner.cancellation_.requested(); }),
      connection_(*this, Connection::Scope::lake) {
  attempt_.emplace(*this, owner.attempt_->staging, owner.base(), owner.transaction().lake_version());
  attempt_->transaction.return_to(writes);
}

Session::~Session() {
  outside_holds.clear();
  connection_.stop();
  if (user_connection_) user_connection_->stop();
}

PendingCommit& Session::writable_transaction() {
  database_->check_writable();
  return attempt_->transaction;
}

Connection& Session::user_connection() {
  if (!user_connection_) first_settings_ = user_connection_.emplace(*this, Connection::Scope::user).settings();
  return *user_connection_;
}

void Session::publish(const std::string& operation, const std::optional<std::string>& message, Contention* contention) {
  const bool has_writes = attempt_->transaction.has_writes();
  std::optional<Contention> own;
  if (contention == nullptr) contention = &own.emplace(database_->store(), database_->environment(), cancellation_);
  begin(attempt_->transaction.commit(*contention, operation, message));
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

void Session::roll_back_connections() {
  connection_.roll_back();
  if (user_connection_) user_connection_->roll_back();
}

void Session::roll_back() {
  outside_holds.clear();
  roll_back_connections();
  begin(nullptr);
}

void Session::roll_back_for_replay() {
  roll_back_connections();
  if (user_connection_) user_connection_->apply(first_settings_);
  begin(nullptr);
}

void Session::roll_back_conflicts() {
  roll_back_connections();
  if (!attempt_->transaction.rebase_unaffected_refreshes(database_->log().head())) begin(nullptr);
}

void Session::start_statement() {
  connection_.forget_entries();
  if (user_connection_) user_connection_->forget_entries();
  attempt_->transaction.merge_small_changes();
}

void Session::with_savepoint(const std::function<void()>& work) {
  Writes before = attempt_->transaction.writes();
  const bool had_temporary_writes = user_connection_ && user_connection_->has_temporary_writes();
  try {
    with_lakelet_errors(work);
  } catch (...) {
    has_lost_temporary_writes_ = has_lost_temporary_writes_ || had_temporary_writes;
    roll_back_connections();
    attempt_->transaction.return_to(std::move(before));
    throw;
  }
}

void Session::check_temporary_writes_kept() const {
  if (!has_lost_temporary_writes_) return;
  throw InvalidInputError("a call that failed has undone what the earlier calls did to TEMP objects",
                          "roll back and begin again; fill TEMP tables beforehand to go on after an error");
}

}  // namespace lakelet

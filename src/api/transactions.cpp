// Each call is carried out at once, and remembered with its data, so that it can be made again after a conflict.
#include "api/transactions.h"

#include "api/call_lock.h"
#include "api/loading.h"
#include "base/concurrency/call_scope.h"
#include "base/scope_exit.h"
#include "catalog/conflicts.h"
#include "columnar/row_encoder.h"
#include "commands/commit.h"
#include "commands/refresh.h"
#include "commands/script.h"
#include "editing/file_edits.h"
#include "editing/row_edits.h"
#include "editing/row_merge.h"
#include "query/results/rows.h"
#include "query/results/table_state.h"
#include "query/schema_changes.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_outdated_answer() {
  throw LastingConflict("another writer changed the answer that this transaction gave to an earlier call", "try again");
}

/// Whatever their order.
Checksum fingerprint_of(const BufferedRows& rows) {
  Checksum sum = 0;
  ByteBuffer bytes;
  for (DataChunk& chunk : rows.rows->Chunks()) {
    const RowEncoder encoder(chunk, chunk.ColumnCount(), Equality::exact);
    for (idx_t row = 0; row < chunk.size(); ++row) {
      bytes.clear();
      encoder.encode(row, bytes);
      sum += checksum(bytes.view());
    }
  }
  return sum;
}

/// Under the name that it had before the transaction, too.
void observe(Session& session, const std::string& name) {
  session.observe(name);
  const Relation* relation = session.snapshot().find(name);
  if (const Relation* old = relation != nullptr ? session.base()->find_by_id(relation->table->id) : nullptr)
    session.observe(old->name);
}

}  // namespace

struct PendingCounts::State {
  /// Of the first attempt.
  std::optional<EditCounts> counts;
  std::atomic<bool> is_read = false;

  const EditCounts& read() {
    is_read = true;
    return *counts;
  }

  void note(const EditCounts& now) {
    if (!counts) counts = now;
    if (is_read && std::tie(now.inserted, now.updated, now.deleted) !=
                       std::tie(counts->inserted, counts->updated, counts->deleted)) {
      throw_outdated_answer();
    }
  }
};

PendingCounts::PendingCounts(std::shared_ptr<State> state) : state_(std::move(state)) {}

std::uint64_t PendingCounts::inserted() const { return state_->read().inserted; }

std::uint64_t PendingCounts::updated() const { return state_->read().updated; }

std::uint64_t PendingCounts::deleted() const { return state_->read().deleted; }

class Transaction::State {
 public:
  using Call = std::function<void(Session&)>;

  explicit State(const DatabasePtr& database) : database_(database), session_(std::in_place, database) {}

  template <class Work>
  auto call(Work work) {
    const std::scoped_lock lock(mutex_);
    if (!session_) throw InvalidInputError("this transaction has ended", "begin another");
    database_->check_process();
    const CallScope scope(database_->options().should_cancel);
    return with_lakelet_errors([&] { return work(*session_); });
  }

  /// Within `call`. It is undone if it fails.
  void run(Call work) {
    // A call conflicts only if garbage collection has taken files of the snapshot, so a later one will do.
    constexpr int most_attempts = 100;
    for (int attempt = 1;; ++attempt) {
      try {
        session_->all_or_nothing([&] { run_once(work); });
        break;
      } catch (const ConflictError&) {
        if (attempt == most_attempts) throw;
      }
      move_to_latest();
    }
    calls_.push_back(std::move(work));
  }

  /// `work(session, name, rows, counts)` is given the data each time.
  template <class Work>
  PendingCounts write(const std::string& name, std::optional<ArrowStream> data, Work work) {
    return call([&](Session& session) {
      const auto answer = std::make_shared<PendingCounts::State>();
      std::optional<BufferedRows> buffered;
      if (data) buffered = buffer_stream(session, std::move(*data));
      run([answer, buffered, work, table = canonical_name(name)](Session& current) {
        std::optional<BufferedSource> rows(buffered);
        EditCounts counts;
        work(current, table, rows, counts);
        answer->note(counts);
      });
      return PendingCounts(answer);
    });
  }

  Version commit(const std::optional<std::string>& message) {
    return call([&](Session& session) {
      const ScopeExit ending([this] { discard(); });
      const Observed observed = observed_so_far();
      bool has_conflicted = false;
      const auto work = [&] {
        if (std::exchange(has_conflicted, true)) repeat_calls(observed);
      };
      lakelet::commit(session, {"transaction", work, Replay::all, message});
      return session.base()->version;
    });
  }

  void roll_back() {
    const CallScope scope(database_->options().should_cancel);
    const std::scoped_lock lock(mutex_);
    discard();
  }

  bool is_active() {
    const std::scoped_lock lock(mutex_);
    return session_.has_value();
  }

 private:
  /// The tables whose rows the caller has seen, and the snapshot in which it saw them.
  struct Observed {
    std::set<std::string, NameOrder> names;
    SnapshotPtr base;
  };

  Observed observed_so_far() const { return {session_->transaction().writes().observed, session_->base()}; }

  void run_once(const Call& work) {
    session_->with_gc_conflicts([&] {
      session_->start_statement();
      work(*session_);
      catch_up_views(*session_);
    });
  }

  /// Makes the calls so far again, in a session that has been rolled back.
  void repeat_calls(const Observed& observed) {
    try {
      check_observed(observed.names, *observed.base, *session_->base());
    } catch (const ConflictError& cause) {
      throw LastingConflict(cause);
    }
    for (const std::string& name : observed.names) session_->observe(name);
    for (const Call& work : calls_) run_once(work);
  }

  /// If this fails, the transaction has ended.
  void move_to_latest() {
    try {
      const Observed observed = observed_so_far();
      session_->roll_back();
      repeat_calls(observed);
    } catch (...) {
      discard();
      throw;
    }
  }

  void discard() {
    session_.reset();
    calls_.clear();
  }

  /// The calls' data lies in its buffers.
  DatabasePtr database_;
  CallLock mutex_;
  std::vector<Call> calls_;
  std::optional<Session> session_;
};

namespace {

Result run_sql(Transaction::State& state, Session& session, const std::string& text, const Parameters& parameters,
               const PrivateTables& tables) {
  // Rows may also come from a table by way of a TEMP object, a variable or a write, so a replay compares them.
  // It keeps only their fingerprint, and only if they are read, since a transaction may have very many calls.
  struct Answer {
    std::optional<ScriptOutcome> first;
    bool is_given = false;
    std::atomic<Checksum> fingerprint = 0;
    std::atomic<bool> is_read = false;
  };
  const auto answer = std::make_shared<Answer>();
  state.run([=](Session& current) {
    const LookupScope lookups(current.user_connection(), {tables});
    ScriptOutcome outcome = run_within_transaction(current, text, parameters);
    if (!answer->is_given) {
      answer->first = std::move(outcome);
    } else if (answer->is_read && fingerprint_of(outcome.rows) != answer->fingerprint) {
      throw_outdated_answer();
    }
  });
  answer->is_given = true;
  const ScriptOutcome first = std::exchange(answer->first, std::nullopt).value();
  for (const std::string& name : first.tables_shown) observe(session, name);
  return make_result(session.shared_database(), first.rows, first.is_query, [answer, rows = first.rows] {
    if (!answer->is_read) answer->fingerprint = fingerprint_of(rows);
    answer->is_read = true;
  });
}

}  // namespace

Transaction begin_transaction(DatabasePtr database) {
  return Transaction(with_lakelet_errors([&] { return std::make_shared<Transaction::State>(database); }));
}

Timestamp resolve_cutoff(const Cutoff& cutoff, const Environment& environment) {
  const auto* age = std::get_if<std::chrono::microseconds>(&cutoff);
  if (age == nullptr) return std::get<Timestamp>(cutoff);
  if (age->count() < 0) throw InvalidInputError("older_than is a negative age", "give zero or more, or a time");
  return environment.now() - *age;
}

Transaction::Transaction(std::shared_ptr<State> state) : state_(std::move(state)) {}

Table Transaction::table(const std::string& name) {
  return state_->call([&](Session& session) {
    Table table = make_table(session.shared_database(), std::make_shared<const Snapshot>(session.snapshot()),
                             canonical_name(name));
    observe(session, table.name());
    // Its uncommitted rows may come from any table that the transaction's SQL has read.
    if (!table.version()) {
      for (Connection* connection : {&session.connection(), &session.user_connection()}) {
        for (const std::string& read : connection->lookups().requested_names()) observe(session, read);
      }
    }
    return table;
  });
}

Table Transaction::describe(const std::string& name) {
  return state_->call([&](Session& session) { return describe_table(session, canonical_name(name)); });
}

Result Transaction::sql(const std::string& text, const std::vector<Parameter>& params) {
  return state_->call([&](Session& session) { return run_sql(*state_, session, text, to_parameters(params), {}); });
}

Result Transaction::sql(const std::string& text, SqlInputs inputs) {
  return state_->call([&](Session& session) {
    const PrivateTables tables = buffer_tables(session, std::move(inputs.tables));
    return run_sql(*state_, session, text, to_parameters(session, std::move(inputs.params)), tables);
  });
}

void Transaction::append(const std::string& name, ArrowStream data, const PartitionValues& partition_values) {
  state_->write(name, std::move(data), [=](Session& session, const std::string& table, auto& rows, EditCounts&) {
    append_rows(session, table, *rows, partition_values);
  });
}

void Transaction::overwrite(const std::string& name, ArrowStream data, const Filter& filter) {
  state_->write(name, std::move(data), [=](Session& session, const std::string& table, auto& rows, EditCounts&) {
    overwrite_rows(session, table, *rows, filter);
  });
}

void Transaction::append_files(const std::string& name, const std::vector<std::string>& paths) {
  state_->write(name, std::nullopt, [=](Session& session, const std::string& table, auto&, EditCounts&) {
    lakelet::append_files(session, table, paths);
  });
}

void Transaction::delete_files(const std::string& name, const std::vector<std::string>& paths) {
  state_->write(name, std::nullopt, [=](Session& session, const std::string& table, auto&, EditCounts&) {
    lakelet::delete_files(session, table, paths);
  });
}

PendingCounts Transaction::delete_rows(const std::string& name, const Filter& filter) {
  return state_->write(name, std::nullopt, [=](Session& session, const std::string& table, auto&, EditCounts& counts) {
    counts.deleted = lakelet::delete_rows(session, table, filter);
  });
}

PendingCounts Transaction::patch_rows(const std::string& name, const Filter& filter, const Assignments& set) {
  return state_->write(name, std::nullopt, [=](Session& session, const std::string& table, auto&, EditCounts& counts) {
    counts.updated = lakelet::patch_rows(session, table, filter, set);
  });
}

PendingCounts Transaction::merge_rows(const std::string& name, ArrowStream data, const std::vector<std::string>& on,
                                      const MergeOptions& options) {
  return state_->write(name, std::move(data),
                       [=](Session& session, const std::string& table, auto& rows, EditCounts& counts) {
                         counts = lakelet::merge_rows(session, table, *rows, on, options);
                       });
}

void Transaction::add_columns(const std::string& name, const Assignments& columns) {
  state_->write(name, std::nullopt, [=](Session& session, const std::string& table, auto&, EditCounts&) {
    lakelet::add_columns(session, table, columns);
  });
}

void Transaction::alter_schema(const std::string& name, const std::vector<SchemaChange>& changes) {
  state_->write(name, std::nullopt, [=](Session& session, const std::string& table, auto&, EditCounts&) {
    lakelet::alter_schema(session, table, changes);
  });
}

void Transaction::expire_snapshots(const Cutoff& older_than) {
  state_->call([&](Session& session) {
    state_->run([time = resolve_cutoff(older_than, session.database().environment())](Session& current) {
      current.writable_transaction().expire(time);
    });
  });
}

Version Transaction::commit(const std::optional<std::string>& message) { return state_->commit(message); }

void Transaction::rollback() { state_->roll_back(); }

bool Transaction::is_active() const { return state_->is_active(); }

}  // namespace lakelet

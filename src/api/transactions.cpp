// The public Transaction. Each call is carried out at once, and is kept with its data for a replay after a conflict.
#include "api/calls.h"
#include "api/loading.h"
#include "api/open_lake.h"
#include "catalog/conflicts.h"
#include "catalog/objects/dependencies.h"
#include "columnar/row_encoder.h"
#include "commands/catching_up.h"
#include "commands/commit.h"
#include "commands/statements.h"
#include "editing/file_edits.h"
#include "editing/row_edits.h"
#include "editing/row_merge.h"
#include "query/results/streamed_rows.h"
#include "query/schema_changes.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_outdated_answer() {
  throw UnretryableConflict("another writer changed the answer that this transaction gave to an earlier call",
                            "try again");
}

/// The result does not depend on the order of the rows.
Checksum checksum_of_rows(const BufferedRows& rows) {
  Checksum sum = 0;
  for (DataChunk& chunk : rows.rows->Chunks()) sum += sum_row_checksums(chunk);
  return sum;
}

/// Records that the caller has seen a table's rows, under its present name and the one it had before the transaction.
void observe(Session& session, const std::string& name) {
  session.observe(name);
  const Relation* relation = session.snapshot().find(name);
  if (const Relation* old = relation != nullptr ? session.base()->find_by_id(relation->table->id) : nullptr)
    session.observe(old->name);
}

bool is_streamable(const BufferedSql& sql) {
  const std::vector<Statement> statements = split_statements(sql.text);
  return !sql.parameter_rows && statements.size() == 1 && is_one_query(statements[0].sql.text);
}

/// A transaction's session, and the calls that have been made in it.
class OpenTransaction {
 public:
  using Call = std::function<void(Session&)>;

  explicit OpenTransaction(const DatabasePtr& database) : database_(database), session_(database) {}

  Session& session() { return session_; }

  /// Makes the call and keeps it for a replay. If it fails, it is undone.
  void add(const Call& work) {
    session_.check_temporary_writes_kept();
    session_.with_savepoint([&] { run_once(work); });
    calls_.push_back(work);
  }
  /// Keeps a call that only a replay has to make.
  void add_to_replay(Call work) { calls_.push_back(std::move(work)); }

  /// Makes the calls so far again on the latest snapshot.
  void move_to_latest() {
    const Observed observed = observed_so_far();
    session_.roll_back_for_replay();
    replay(observed);
  }

  /// Whether all calls so far were queries, so that another session on the same snapshot sees just what this one does.
  bool has_only_read() const { return has_only_read_ && !session_.transaction().has_writes(); }
  void note_sql(const BufferedSql& sql) { has_only_read_ = has_only_read_ && is_streamable(sql); }

  Version commit(const std::optional<std::string>& message) {
    const Observed observed = observed_so_far();
    session_.check_temporary_writes_kept();
    bool has_conflicted = false;
    const auto work = [&] {
      if (std::exchange(has_conflicted, true)) replay(observed);
    };
    lakelet::commit(session_, {"transaction", work, Replay::all, message});
    return session_.base()->version;
  }

 private:
  /// The tables whose rows the caller has seen, and the snapshot in which it saw them.
  struct Observed {
    NameSet names;
    SnapshotPtr base;
  };

  Observed observed_so_far() const { return {session_.transaction().writes().observed, session_.base()}; }

  void run_once(const Call& work) {
    session_.with_gc_conflicts([&] {
      work(session_);
      catch_up_views(session_);
    });
  }

  /// Makes the calls so far again, after the session has been rolled back.
  void replay(const Observed& observed) {
    try {
      check_observed(observed.names, *observed.base, *session_.base());
    } catch (const ConflictError& cause) {
      throw UnretryableConflict(cause);
    }
    for (const std::string& name : observed.names) session_.observe(name);
    for (const Call& work : calls_) run_once(work);
  }

  /// The calls' data lies in the database's buffers, so the database must outlive them.
  DatabasePtr database_;
  std::vector<Call> calls_;
  bool has_only_read_ = true;
  Session session_;
};

}  // namespace

struct PendingCounts::State {
  /// The counts of the first attempt. Once the caller has read them, a replay must give the same.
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

class Transaction::State : public CallSequence<OpenTransaction> {
 public:
  explicit State(const DatabasePtr& database)
      : CallSequence(with_lakelet_errors([&] { return std::make_unique<OpenTransaction>(database); }),
                     "this transaction has ended", "begin another") {}

  /// Adds `work` to the transaction, from within `call`.
  void add(OpenTransaction& open, const OpenTransaction::Call& work) {
    // A call conflicts only if garbage collection has taken files of the snapshot, so a later snapshot will do.
    constexpr int most_attempts = 100;
    for (int attempt = 1;; ++attempt) {
      try {
        open.add(work);
        return;
      } catch (const ConflictError&) {
        if (attempt == most_attempts) throw;
      }
      try {
        open.move_to_latest();
      } catch (...) {
        end();
        throw;
      }
    }
  }

  /// Adds a write to one table. Each attempt calls `work` with the data read afresh.
  PendingCounts write(const std::string& name, std::optional<ArrowStream> data,
                      const std::function<void(EditCall&)>& work) {
    return call([&](OpenTransaction& open) {
      const auto answer = std::make_shared<PendingCounts::State>();
      std::optional<BufferedRows> buffered;
      if (data) buffered = buffer_stream(open.session(), std::move(*data));
      add(open, [answer, buffered, work, table = canonical_name(name)](Session& session) {
        session.start_statement();
        std::optional<BufferedSource> rows(buffered);
        EditCall edit{session, table, rows ? &*rows : nullptr};
        work(edit);
        answer->note(edit.counts);
      });
      return PendingCounts(answer);
    });
  }
};

namespace {

/// A streamed query leaves no fingerprint. The tables that it read are known to be unchanged, but it may also have used
/// a view, a macro or the catalog. So if any of those differs, it runs on both snapshots, and the rows are compared.
void check_same_answer(Session& current, const SnapshotPtr& seen, const BufferedSql& sql) {
  const Snapshot& latest = current.snapshot();
  if (seen->schemas == latest.schemas && seen->records.objects == latest.records.objects &&
      redefined_between(*seen, latest).empty()) {
    return;
  }
  Session earlier(current.shared_database(), seen);
  earlier.user_connection().apply(current.user_connection().settings());
  earlier.user_connection().set_time(current.user_connection().time());
  if (checksum_of_rows(run_within_transaction(earlier, sql).rows) !=
      checksum_of_rows(run_within_transaction(current, sql).rows)) {
    throw_outdated_answer();
  }
}

/// Gives nothing if garbage collection has taken the snapshot's files, which only a replay can mend.
std::optional<Result> stream_in_transaction(OpenTransaction& open, const BufferedSql& sql) {
  Session& session = open.session();
  try {
    NameSet read;
    Result rows = stream_query(session, {split_statements(sql.text)[0].sql, sql.parameters, sql.tables}, &read);
    for (const std::string& name : read) observe(session, name);
    open.add_to_replay([sql, seen = session.base()](Session& current) { check_same_answer(current, seen, sql); });
    return rows;
  } catch (const ConflictError&) {
    return std::nullopt;
  }
}

Result run_transaction_sql(Transaction::State& state, OpenTransaction& open, const BufferedSql& sql, bool stream) {
  if (stream && open.has_only_read() && is_streamable(sql)) {
    if (std::optional<Result> rows = stream_in_transaction(open, sql)) return *rows;
  }
  // Rows may also come from a table by way of a TEMP object, a variable or a write, so a replay compares them.
  // It keeps only their fingerprint, and only if they are read, since a transaction may have very many calls.
  struct Answer {
    std::optional<ScriptOutcome> first;
    bool is_given = false;
    std::atomic<Checksum> fingerprint = 0;
    std::atomic<bool> is_read = false;
  };
  const auto answer = std::make_shared<Answer>();
  Session& session = open.session();
  state.add(open, [=](Session& current) {
    ScriptOutcome outcome = run_within_transaction(current, sql);
    if (!answer->is_given) {
      answer->first = std::move(outcome);
    } else if (answer->is_read && checksum_of_rows(outcome.rows) != answer->fingerprint) {
      throw_outdated_answer();
    }
  });
  open.note_sql(sql);
  answer->is_given = true;
  const ScriptOutcome first = std::exchange(answer->first, std::nullopt).value();
  for (const std::string& name : first.tables_shown) observe(session, name);
  if (first.is_report) return make_result(session.shared_database(), first.rows, false);
  return make_result(session.shared_database(), first.rows, first.is_query, [answer, rows = first.rows] {
    if (!answer->is_read) answer->fingerprint = checksum_of_rows(rows);
    answer->is_read = true;
  });
}

}  // namespace

Transaction Lake::transaction() { return Transaction(std::make_shared<Transaction::State>(state_->database())); }

Transaction::Transaction(std::shared_ptr<State> state) : state_(std::move(state)) {}

Table Transaction::table(const std::string& name) {
  return state_->call([&](OpenTransaction& open) {
    Session& session = open.session();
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
  return state_->call([&](OpenTransaction& open) { return describe_table(open.session(), canonical_name(name)); });
}

Result Transaction::sql(const std::string& text, const std::vector<Parameter>& params) {
  return state_->call(
      [&](OpenTransaction& open) { return run_transaction_sql(*state_, open, {text, to_parameters(params)}, false); });
}

Result Transaction::sql(const std::string& text, SqlInputs inputs) {
  return state_->call([&](OpenTransaction& open) {
    const bool stream = inputs.stream;
    return run_transaction_sql(*state_, open, buffer_sql(open.session(), text, std::move(inputs)), stream);
  });
}

void Transaction::create_table(const std::string& name, ArrowStream data, TableOptions options) {
  const IfExists if_exists = if_exists_of(options);
  // The options may hold a stream, which only the first attempt can read.
  const auto layout = std::make_shared<std::variant<TableOptions, Schema>>(std::move(options));
  state_->write(name, data ? std::optional(std::move(data)) : std::nullopt, [=](EditCall& edit) {
    if (auto* given = std::get_if<TableOptions>(layout.get()))
      *layout = schema_for(edit.session, edit.name, edit.rows != nullptr ? &edit.rows->fields() : nullptr, *given);
    if (lakelet::create_table(edit.session, edit.name, std::get<Schema>(*layout), if_exists) && edit.rows != nullptr)
      append_rows(edit.session, edit.name, *edit.rows);
  });
}

void Transaction::append(const std::string& name, ArrowStream data, const PartitionValues& partition_values) {
  state_->write(name, std::move(data),
                [=](EditCall& edit) { append_rows(edit.session, edit.name, *edit.rows, partition_values); });
}

void Transaction::overwrite(const std::string& name, ArrowStream data, const Filter& filter) {
  state_->write(name, std::move(data),
                [=](EditCall& edit) { overwrite_rows(edit.session, edit.name, *edit.rows, filter); });
}

void Transaction::append_files(const std::string& name, const std::vector<std::string>& paths) {
  state_->write(name, std::nullopt, [=](EditCall& edit) { lakelet::append_files(edit.session, edit.name, paths); });
}

void Transaction::delete_files(const std::string& name, const std::vector<std::string>& paths) {
  state_->write(name, std::nullopt, [=](EditCall& edit) { lakelet::delete_files(edit.session, edit.name, paths); });
}

PendingCounts Transaction::delete_rows(const std::string& name, const Filter& filter) {
  return state_->write(name, std::nullopt, [=](EditCall& edit) {
    edit.counts.deleted = lakelet::delete_rows(edit.session, edit.name, filter);
  });
}

PendingCounts Transaction::patch_rows(const std::string& name, const Filter& filter, const Assignments& set) {
  return state_->write(name, std::nullopt, [=](EditCall& edit) {
    edit.counts.updated = lakelet::patch_rows(edit.session, edit.name, filter, set);
  });
}

PendingCounts Transaction::merge_rows(const std::string& name, ArrowStream data, const std::vector<std::string>& on,
                                      const MergeOptions& options) {
  return state_->write(name, std::move(data), [=](EditCall& edit) {
    edit.counts = lakelet::merge_rows(edit.session, edit.name, *edit.rows, on, options);
  });
}

void Transaction::add_columns(const std::string& name, const Assignments& columns) {
  state_->write(name, std::nullopt, [=](EditCall& edit) { lakelet::add_columns(edit.session, edit.name, columns); });
}

void Transaction::alter_schema(const std::string& name, const std::vector<SchemaChange>& changes) {
  state_->write(name, std::nullopt, [=](EditCall& edit) { lakelet::alter_schema(edit.session, edit.name, changes); });
}

void Transaction::expire_snapshots(const Cutoff& older_than) {
  state_->call([&](OpenTransaction& open) {
    const Timestamp time = resolve_cutoff(older_than, open.session().database().environment());
    state_->add(open, [time](Session& session) { session.writable_transaction().expire(time); });
  });
}

Version Transaction::commit(const std::optional<std::string>& message) {
  return state_->last_call([&](OpenTransaction& open) { return open.commit(message); });
}

void Transaction::rollback() { state_->roll_back(); }

bool Transaction::is_active() const { return state_->is_active(); }

}  // namespace lakelet

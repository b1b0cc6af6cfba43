#include "query/connection.h"

#include <duckdb/execution/executor.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/settings.hpp>
#include <duckdb/main/stream_query_result.hpp>
#include <duckdb/parallel/event.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/logical_plan_statement.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <thread>

#include <duckdb/transaction/duck_transaction.hpp>
#include "base/errors.h"
#include "query/parameters/plan_reuse.h"
#include "query/session.h"
#include "query/upsert_planning.h"

namespace lakelet {
namespace {

constexpr const char* link_name = "lakelet";

/// Keeps DuckDB from optimizing the plan below it again. Turning `enable_optimizer` off would too, but it also makes
/// every window aggregate quadratic.
struct FinishedPlan final : duckdb::LogicalProjection {
  using LogicalProjection::LogicalProjection;

  static duckdb::unique_ptr<LogicalOperator> around(duckdb::unique_ptr<LogicalOperator> plan) {
    plan->ResolveOperatorTypes();
    duckdb::vector<ExpressionPtr> columns;
    for (const LogicalType& type : plan->types) {
      columns.push_back(make_uniq<duckdb::BoundReferenceExpression>(type, columns.size()));
    }
    constexpr idx_t unused_table_index = idx_t{1} << 40;
    auto root = make_uniq<FinishedPlan>(unused_table_index, std::move(columns));
    root->AddChild(std::move(plan));
    return root;
  }

  bool RequireOptimizer() const override { return false; }
};

struct Link final : duckdb::ClientContextState {
  explicit Link(Connection& owner) : connection(owner) {}

  Connection& connection;
};

/// A task that fails stops the others by interrupting the query. A stream may then report only that interruption, and
/// drop the executor with the real error. This event never runs, but is destroyed just before, and saves the error.
class TaskErrorSaver final : public duckdb::Event {
 public:
  TaskErrorSaver(duckdb::Executor& owner, duckdb::ErrorData& saved) : Event(owner), saved_(saved) {}
  ~TaskErrorSaver() override {
    if (executor.HasError()) saved_ = executor.GetError();
  }

  void Schedule() override {}

 private:
  duckdb::ErrorData& saved_;
};

/// DuckDB's own wait returns at once while other threads hold all the tasks, which would spin a core that they need.
/// Each pause is a small part of the wait so far, so a short task is not held up and a long one is left alone.
class WorkerWait {
 public:
  void pause_if(bool is_idle) {
    using std::chrono::microseconds;
    if (!is_idle) {
      waited_ = {};
      return;
    }
    const microseconds pause = std::clamp(waited_ / 32, microseconds(20), microseconds(1000));
    std::this_thread::sleep_for(pause);
    waited_ += pause;
  }

 private:
  std::chrono::microseconds waited_{};
};

/// Has a join with few keys list them to the scan that it probes with, which may then find them in the key index. The
/// list has a cost of its own, which an edit by key is likelier than a query to get back.
void list_join_keys(ClientContext& context, duckdb::StatementType statement) {
  const idx_t most_keys = statement == duckdb::StatementType::SELECT_STATEMENT ? 2048 : 32'768;
  context.config.user_settings.SetUserSetting(duckdb::DynamicOrFilterThresholdSetting::SettingIndex,
                                              duckdb::Value::UBIGINT(most_keys));
}

Fields fields_of(const duckdb::BaseQueryResult& result) {
  Fields fields;
  for (idx_t i = 0; i < result.names.size(); ++i) {
    fields.push_back({static_cast<FieldId>(i + 1), result.names[i], result.types[i]});
  }
  return fields;
}

}  // namespace

Connection::Connection(Session& session, Scope scope)
    : session_(session), scope_(scope), connection_(session.database().duckdb()) {
  context().registered_state->Insert(link_name, duckdb::make_shared_ptr<Link>(*this));
  // The first call makes room for the setting, which must not happen while an operator's thread reads the others.
  list_join_keys(context(), statement_type_);
  if (scope == Scope::user) {
    duckdb::ClientData::Get(context()).temporary_objects = session.database().temporary_catalog();
  }
  begin();
  if (scope == Scope::user) apply(session.database().user_settings());
}

Database::UserSettings Connection::settings() { return {time_zone(), context().config.user_variables}; }

void Connection::apply(Database::UserSettings settings) {
  context().config.user_variables = std::move(settings.variables);
  if (!settings.time_zone) return;
  // The zone has been checked already, and running SET again would cost every call as much as a small query.
  duckdb::ExtensionOption option;
  invariant(duckdb::DBConfig::GetConfig(context()).TryGetExtensionOption("TimeZone", option), "DuckDB has ICU");
  context().config.user_settings.SetUserSetting(option.setting_index.GetIndex(), duckdb::Value(*settings.time_zone));
}

void Connection::stop() {
  streamed_chunk_.reset();
  stream_.reset();
  context().Interrupt();
  context().CancelTransaction();
}

Connection& Connection::of(ClientContext& context) {
  const auto link = context.registered_state->Get<Link>(link_name);
  invariant(link != nullptr, "the lake is read through a session");
  return link->connection;
}

void Connection::begin() {
  context().transaction.SetAutoCommit(false);
  set_time(session_.database().environment().now());
}

void Connection::commit() {
  context().transaction.Commit();
  begin();
}

void Connection::roll_back() {
  stop();
  if (context().transaction.HasActiveTransaction()) context().transaction.Rollback(nullptr);
  kept_error_ = nullptr;
  begin();
}

bool Connection::has_temporary_writes() {
  if (!context().transaction.HasActiveTransaction()) return false;
  duckdb::AttachedDatabase& temporary = *duckdb::ClientData::Get(context()).temporary_objects;
  auto transaction = duckdb::MetaTransaction::Get(context()).TryGetTransaction(temporary);
  return transaction && transaction->Cast<duckdb::DuckTransaction>().ChangesMade();
}

Timestamp Connection::time() {
  return Timestamp(std::chrono::microseconds(duckdb::MetaTransaction::Get(context()).start_timestamp.value));
}

void Connection::set_time(Timestamp time) {
  duckdb::MetaTransaction::Get(context()).start_timestamp = duckdb::timestamp_t(time.time_since_epoch().count());
}

std::string Connection::time_zone() {
  duckdb::Value zone;
  context().TryGetCurrentSetting("TimeZone", zone);
  return zone.ToString();
}

void Connection::set_time_zone(const std::string& name) {
  if (name != time_zone()) execute({"SET TimeZone = " + quote_text(name)});
}

void Connection::refuse(const std::string& what, const std::string& hint) {
  const std::scoped_lock lock(mutex_);
  kept_error_ = std::make_exception_ptr(UnsupportedError("a lake does not support " + what, hint));
  std::rethrow_exception(kept_error_);
}

void Connection::fail(const duckdb::ErrorData& error, const SqlText& sql) {
  session_.workspace().cancellation.check();
  if (!kept_error_) throw_duckdb_error(error, sql);
  try {
    std::rethrow_exception(std::exchange(kept_error_, nullptr));
  } catch (LakeletError& kept) {
    if (!sql.origin.empty()) kept.locate(sql.origin);
    throw;
  }
}

duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>> Connection::parse(const SqlText& sql) {
  try {
    return connection_.ExtractStatements(sql.text);
  } catch (const std::exception& error) {
    fail(duckdb::ErrorData(error), sql);
  }
}

duckdb::unique_ptr<duckdb::SQLStatement> Connection::parse_one(const SqlText& sql) {
  auto statements = parse(sql);
  invariant(statements.size() == 1, "the text is one statement");
  return std::move(statements[0]);
}

void Connection::interrupt_if_cancelled() {
  if (session_.workspace().cancellation.requested()) context().Interrupt();
}

duckdb::unique_ptr<duckdb::PendingQueryResult> Connection::plan(duckdb::unique_ptr<duckdb::SQLStatement> statement,
                                                                Parameters& parameters,
                                                                duckdb::QueryParameters manner) {
  PlanReuse reuse(*this, *statement, parameters);
  // An error in making a plan to keep is not an error of the statement.
  kept_error_ = nullptr;
  if (reuse.plan()) return context().PendingQuery(statement->query, reuse.plan(), {nullptr, manner});
  return context().PendingQuery(std::move(statement), parameters, manner);
}

duckdb::unique_ptr<duckdb::QueryResult> Connection::run(duckdb::unique_ptr<duckdb::SQLStatement> statement,
                                                        const SqlText& sql, Parameters parameters, bool streaming,
                                                        idx_t scan_threads) {
  using Step = duckdb::PendingExecutionResult;
  duckdb::QueryParameters manner(streaming);
  if (!streaming) manner.memory_type = duckdb::QueryResultMemoryType::BUFFER_MANAGED;
  kept_error_ = nullptr;
  duckdb::SQLStatement& planned = statement->type == duckdb::StatementType::EXPLAIN_STATEMENT
                                      ? *statement->Cast<duckdb::ExplainStatement>().stmt
                                      : *statement;
  statement_type_ = planned.type;
  scan_threads_ = scan_threads;
  rows_scanned_ = 0;
  with_lakelet_errors([&] { respell_upsert_columns(context(), planned); }, sql);
  list_join_keys(context(), statement_type_);
  const auto pending = with_lakelet_errors([&] { return plan(std::move(statement), parameters, manner); }, sql);
  WorkerWait wait;
  while (!pending->HasError()) {
    interrupt_if_cancelled();
    const Step step = pending->ExecuteTask();
    if (duckdb::PendingQueryResult::IsResultReady(step)) break;
    wait.pause_if(step == Step::BLOCKED || step == Step::NO_TASKS_AVAILABLE);
  }
  if (pending->HasError()) fail(pending->GetErrorObject(), sql);
  auto result = pending->Execute();
  if (result->HasError()) fail(result->GetErrorObject(), sql);
  return result;
}

BufferedRows Connection::execute(duckdb::unique_ptr<duckdb::SQLStatement> statement, const SqlText& sql,
                                 Parameters parameters) {
  const auto result = run(std::move(statement), sql, std::move(parameters), false, SIZE_MAX);
  return {fields_of(*result), std::shared_ptr<ColumnDataCollection>(
                                  result->Cast<duckdb::MaterializedQueryResult>().TakeCollection().release())};
}

BufferedRows Connection::execute(const SqlText& sql) { return execute(parse_one(sql), sql); }

BufferedRows Connection::execute(duckdb::unique_ptr<LogicalOperator> plan) {
  plan = FinishedPlan::around(std::move(plan));
  plan->ResolveOperatorTypes();
  return execute(make_uniq<duckdb::LogicalPlanStatement>(std::move(plan)), {});
}

Fields Connection::start(const SqlText& sql, idx_t scan_threads) {
  return start(parse_one(sql), sql, {}, scan_threads);
}

Fields Connection::start(duckdb::unique_ptr<duckdb::SQLStatement> query, const SqlText& sql, Parameters parameters,
                         idx_t scan_threads) {
  streamed_sql_ = sql;
  stream_ = run(std::move(query), sql, std::move(parameters), true, scan_threads);
  stream_task_error_ = {};
  if (stream_->type == duckdb::QueryResultType::STREAM_RESULT) {
    duckdb::Executor& executor = context().GetExecutor();
    executor.AddEvent(duckdb::make_shared_ptr<TaskErrorSaver>(executor, stream_task_error_));
  }
  return fields_of(*stream_);
}

DataChunk* Connection::fetch() {
  using Step = duckdb::StreamExecutionResult;
  if (!stream_) return nullptr;
  if (stream_->type == duckdb::QueryResultType::STREAM_RESULT) {
    auto& stream = stream_->Cast<duckdb::StreamQueryResult>();
    try {
      WorkerWait wait;
      while (true) {
        interrupt_if_cancelled();
        const Step step = stream.ExecuteTask();
        if (duckdb::StreamQueryResult::IsChunkReady(step)) break;
        wait.pause_if(step == Step::BLOCKED || step == Step::NO_TASKS_AVAILABLE);
      }
    } catch (const std::exception& thrown) {
      // The fetch below meets an interruption again, and ends the query.
      if (const duckdb::ErrorData error(thrown); error.Type() != duckdb::ExceptionType::INTERRUPT) {
        fail(error, streamed_sql_);
      }
    }
  }
  duckdb::ErrorData error;
  if (stream_->HasError() || !stream_->TryFetch(streamed_chunk_, error)) {
    if (stream_->HasError()) error = stream_->GetErrorObject();
    const bool hides_cause = error.Type() == duckdb::ExceptionType::INTERRUPT && stream_task_error_.HasError();
    fail(hides_cause ? stream_task_error_ : error, streamed_sql_);
  }
  if (streamed_chunk_ && streamed_chunk_->size() != 0) return streamed_chunk_.get();
  // An interrupted stream just ends.
  session_.workspace().cancellation.check();
  stream_.reset();
  return nullptr;
}

}  // namespace lakelet

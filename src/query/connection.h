// A DuckDB connection whose catalog is a session's transaction. DuckDB never commits to the lake: the session does.
#pragma once

#include <duckdb/planner/expression/bound_parameter_data.hpp>
#include <mutex>

#include "columnar/duckdb_errors.h"
#include "query/database.h"
#include "query/lookup_scope.h"

namespace lakelet {

class FoundKeys;
class Session;

using Parameters = duckdb::case_insensitive_map_t<duckdb::BoundParameterData>;

class Connection {
 public:
  enum class Scope : std::uint8_t { lake, user };

  Connection(Session& session, Scope scope);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  static Connection& of(ClientContext& context);

  Session& session() { return session_; }
  Scope scope() const { return scope_; }
  /// DuckDB's context, which always has an open transaction.
  ClientContext& context() { return *connection_.context; }

  /// Parses the text into statements. DuckDB expands some, such as PIVOT and PRAGMA, into several.
  duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>> parse(const SqlText& sql);

  /// Runs one statement to its end.
  BufferedRows execute(duckdb::unique_ptr<duckdb::SQLStatement> statement, const SqlText& sql,
                       Parameters parameters = {});
  BufferedRows execute(const SqlText& sql);
  /// Runs a logical plan as it is, without optimizers.
  BufferedRows execute(duckdb::unique_ptr<LogicalOperator> plan);

  /// Starts one query whose rows are then taken with `fetch`, in bounded memory. Gives its columns.
  Fields start(const SqlText& sql, idx_t scan_threads = SIZE_MAX);
  Fields start(duckdb::unique_ptr<duckdb::SQLStatement> query, const SqlText& sql, Parameters parameters,
               idx_t scan_threads = SIZE_MAX);
  /// Returns the next chunk of the started query, which is good until the next call, or null at the end.
  DataChunk* fetch();

  Database::UserSettings settings();
  void apply(Database::UserSettings settings);
  std::string time_zone();
  void set_time_zone(const std::string& name);
  /// Sets what `now()` gives from here on.
  void set_time(Timestamp time);
  Timestamp time();

  /// Ends a query that is under way, and waits for its tasks.
  void stop();
  /// These end DuckDB's own transaction, which covers only TEMP objects, and begin the next.
  void commit();
  void roll_back();
  /// Whether that transaction has changed a TEMP object.
  bool has_temporary_writes();

  /// Runs a callback's work and keeps its error for `fail`, since DuckDB reduces an exception to text.
  template <class Work>
  decltype(auto) capture_errors(Work&& work) {
    try {
      return work();
    } catch (const LakeletError&) {
      const std::scoped_lock lock(mutex_);
      if (!kept_error_) kept_error_ = std::current_exception();
      throw;
    }
  }
  /// Throws UnsupportedError about `what` from a callback, and keeps it for `fail`.
  [[noreturn]] void refuse(const std::string& what, const std::string& hint);
  /// Throws the error that was kept, or else DuckDB's.
  [[noreturn]] void fail(const duckdb::ErrorData& error, const SqlText& sql);

  /// The innermost LookupScope. The outermost is as old as the connection, and overrides nothing.
  const LookupScope& lookups() const { return *lookups_; }

  // These describe the statement that is running, or else the one that ran last.
  duckdb::StatementType statement_type() const { return statement_type_; }
  idx_t scan_threads() const { return scan_threads_; }
  std::uint64_t rows_scanned() const { return rows_scanned_; }
  void count_scanned_rows(idx_t rows) { rows_scanned_ += rows; }

  /// Swaps the keys that a scan of an edit has last looked up, which its writer can use. Thread-safe.
  std::shared_ptr<const FoundKeys> exchange_found_keys(std::shared_ptr<const FoundKeys> keys) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(found_keys_, std::move(keys));
  }

  /// Keeps a catalog entry for as long as DuckDB may refer to it.
  template <class Entry, class Make>
  Entry& entry(const std::string& key, Make make) {
    const std::scoped_lock lock(mutex_);
    auto& slot = entries_[key];
    if (!slot) slot = make();
    return static_cast<Entry&>(*slot);
  }
  /// Frees the entries and the table versions that they hold. No query may be under way, and no bound plan alive.
  void forget_entries() { entries_.clear(); }

 private:
  friend class LookupScope;

  duckdb::unique_ptr<duckdb::QueryResult> run(duckdb::unique_ptr<duckdb::SQLStatement> statement, const SqlText& sql,
                                              Parameters parameters, bool streaming, idx_t scan_threads);
  duckdb::unique_ptr<duckdb::PendingQueryResult> plan(duckdb::unique_ptr<duckdb::SQLStatement> statement,
                                                      Parameters& parameters, duckdb::QueryParameters manner);
  duckdb::unique_ptr<duckdb::SQLStatement> parse_one(const SqlText& sql);
  void interrupt_if_cancelled();
  void begin();

  Session& session_;
  Scope scope_;
  const LookupScope* lookups_ = nullptr;
  LookupScope outermost_lookups_{*this};
  duckdb::StatementType statement_type_ = duckdb::StatementType::INVALID_STATEMENT;
  idx_t scan_threads_ = SIZE_MAX;
  std::atomic<std::uint64_t> rows_scanned_ = 0;
  std::mutex mutex_;
  std::exception_ptr kept_error_;
  std::shared_ptr<const FoundKeys> found_keys_;
  std::map<std::string, std::unique_ptr<duckdb::CatalogEntry>> entries_;
  /// Outlives the connection, whose last query may write to it as it ends.
  duckdb::ErrorData stream_task_error_;
  duckdb::Connection connection_;

  SqlText streamed_sql_;
  duckdb::unique_ptr<duckdb::QueryResult> stream_;
  duckdb::unique_ptr<DataChunk> streamed_chunk_;
};

}  // namespace lakelet

// The optional arguments of Lakelet's calls.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lakelet/arrow.h"
#include "lakelet/check.h"

namespace lakelet {

/// A commit's number. They count from 1 across the whole lake; 0 is the empty lake.
using Version = std::uint64_t;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

/// How to reach S3, such as {"endpoint_url", "http://localhost:9000"}. docs/s3.md lists them.
using StorageOptions = std::map<std::string, std::string>;

struct Extensions;

struct Options {
  /// The branch to open, or the name of a tag, which opens read-only.
  std::string branch = "main";
  /// Whether to start a new lake where there is none.
  bool create = true;
  /// With `create`: write nothing until the first commit, so that a call that fails or only reads leaves no lake.
  bool create_lazily = false;
  bool read_only = false;
  /// How to reach S3, both for the lake and for its sources and sinks.
  StorageOptions storage_options{};
  /// The number of threads. By default, one for each core.
  std::optional<unsigned> threads{};
  /// A size such as "2GB". Work that needs more spills to temporary files. By default, 80% of the machine's memory.
  std::optional<std::string> memory_limit{};
  /// Long work calls this every few milliseconds, on the caller's thread. If it returns true, the call ends with
  /// CancelledError, unless its commit has already been sent.
  std::function<bool()> should_cancel{};
  /// Long work calls this with each activity that it starts, such as "refreshing revenue", on the caller's thread.
  std::function<void(const std::string& activity)> on_progress{};
  /// Hooks for a binding in another language. See extensions.h.
  std::shared_ptr<const Extensions> extensions{};
  /// Lets a commit drop or change what views read, for a tool that defines those views again one by one, as dbt does.
  /// Until then they keep their rows, and `Lake::status` reports them as broken.
  bool may_break_views = false;
};

/// What `Lake::connect` sets for one connection. The first three mean what they do in `Options`.
struct ConnectionOptions {
  /// A lake that was opened read-only stays so.
  bool read_only = false;
  std::function<bool()> should_cancel{};
  bool may_break_views = false;
  /// Whether it goes on with the TEMP objects and the settings of the connection that it is made from.
  bool keeps_session = false;
};

struct Column {
  std::string name;
  /// The type as written in DuckDB's SQL, such as "DECIMAL(12,2)".
  std::string type;
  bool nullable = true;

  bool operator==(const Column&) const = default;
};

/// A value for a `?` in SQL. `std::monostate` stands for NULL.
using Parameter = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

struct SqlInputs {
  /// Parameters of any type. The columns are named "1", "2", ... for `?` and `$1`, or after `$name`. The SQL runs once
  /// for each row, all or nothing, and the result has the rows of all those runs, or the sum of their counts.
  ArrowStream params{};
  /// Tables that only this call sees.
  std::map<std::string, ArrowStream> tables{};
  /// Whether a last statement that is a query runs only as its rows are read. They can then be read just once. A
  /// transaction streams until its first statement that is no query, and a step's run never does.
  bool stream = false;
};

struct TableOptions {
  /// The columns, given as SQL types or as the schema of a stream whose rows are not read. By default, the data's.
  std::variant<std::monostate, std::vector<Column>, ArrowStream> schema{};
  /// The columns of the primary key. The lake enforces that it is unique and not NULL.
  std::vector<std::string> pk{};
  /// Each combination of values in these columns gets its own files.
  std::vector<std::string> partition_by{};
  /// The columns by which `Table::maintain` orders the rows. By default, those of `pk`.
  std::vector<std::string> cluster_by{};
  /// Whether two or more `cluster_by` columns are ordered along a Hilbert curve, and not one after another.
  bool interleave = true;
  /// The Hilbert curve has 2^cluster_bits cells. By default, enough to make a cell slightly smaller than a row group.
  std::optional<std::int64_t> cluster_bits{};
  bool if_not_exists = false;
  /// Whether it takes the place of a table of that name, as with CREATE OR REPLACE.
  bool replace = false;
};

/// A point in a lake's history; by default, now.
struct AsOf {
  std::optional<Version> version{};
  std::optional<Timestamp> timestamp{};
};

enum class RefreshPolicy : std::uint8_t {
  /// Incremental where the query allows it; the report gives the reason where it does not.
  automatic,
  /// Always incremental. A query that cannot be is refused.
  incremental,
  /// Recomputed whenever an input changed.
  full,
};

/// Parses "auto", "incremental" or "full". Throws InvalidInputError for any other text.
RefreshPolicy parse_refresh_policy(const std::string& text);
std::string to_string(RefreshPolicy policy);

/// A promise that no change comes later than `delay` behind the newest time seen.
struct ArrivalBound {
  /// A date or time column of a table that the view reads, such as "events.happened_at".
  std::string column;
  std::chrono::microseconds delay{};

  bool operator==(const ArrivalBound&) const = default;
};

/// Splits a view's state by a hash of a key, so that threads or machines can share its refreshes.
struct Sharding {
  /// Columns of the view's inputs, such as "order_id" or "orders.id". Several columns of one table form one key.
  std::vector<std::string> key{};
  std::uint64_t shards = 8;

  bool operator==(const Sharding&) const = default;
};

/// Tasks of a sharded view's refresh that can run at once, in any process that reaches the lake.
struct TaskSet {
  /// These three say how to open the lake.
  std::string uri;
  std::string branch;
  StorageOptions storage_options;
  /// A label for people to read, such as "revenue: shards".
  std::string title;
  /// A task is a call of `Lake::run_task` with `work` and one of `numbers`. `work` holds neither rows nor credentials.
  std::string work;
  std::vector<std::size_t> numbers;
};

/// Runs the tasks, and returns the result of `Lake::run_task` for each number, in order. A task may be run repeatedly.
using RunTasks = std::function<std::vector<std::string>(const TaskSet&)>;

struct ViewOptions {
  RefreshPolicy refresh = RefreshPolicy::automatic;
  bool replace = false;
  /// Lets the view drop state that no change within the bound can touch. A row that comes later is a LateRowError.
  std::optional<ArrivalBound> arrives_within{};
  std::optional<Sharding> shard_by{};
  /// Where the first build of a sharded view does its work, as in RefreshOptions.
  RunTasks run_tasks{};
  /// What must be true of the view's rows. A row that fails a check is a CheckError.
  std::vector<Check> checks{};
};

struct RefreshOptions {
  /// The views to refresh, along with all that they read. By default, everything is refreshed.
  std::vector<std::string> names{};
  bool full = false;
  /// What `now()` means; by default, the time of the call.
  std::optional<Timestamp> at{};
  /// Where sharded views do their work; by default, on the lake's own threads.
  RunTasks run_tasks{};
};

/// One of the numbered batches of a stream.
struct StreamBatch {
  /// Names the stream. Its batches' numbers must ascend.
  std::string stream;
  std::uint64_t number = 0;
};

struct PartsOptions {
  /// Whether the parts take the place of the table's rows.
  bool overwrite = false;
  /// The batch is recorded with the rows. If the branch already has it or a later one, nothing is committed.
  std::optional<StreamBatch> batch{};
};

/// Reads an ISO 8601 date or time, such as "2013-12-01" or "2013-12-01 08:00:00+01". Without an offset it is UTC.
Timestamp parse_timestamp(const std::string& text);

}  // namespace lakelet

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

namespace lakelet {

/// A commit's number. They count from 1 across the whole lake; 0 is the empty lake.
using Version = std::uint64_t;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

/// How to reach S3, such as {"endpoint_url", "http://localhost:9000"}. docs/s3.md lists them.
using StorageOptions = std::map<std::string, std::string>;

struct Extensions;

struct Options {
  /// Or a tag, which is read-only.
  std::string branch = "main";
  /// Whether to start a new lake where there is none.
  bool create = true;
  /// With `create`: write nothing until the first commit, so that a call that fails or only reads leaves no lake.
  bool create_lazily = false;
  bool read_only = false;
  /// For the lake, and for its sources and sinks.
  StorageOptions storage_options{};
  /// By default, one for each core.
  std::optional<unsigned> threads{};
  /// Such as "2GB". Work that needs more spills to temporary files. By default, 80% of the machine's memory.
  std::optional<std::string> memory_limit{};
  /// Asked every few milliseconds of long work, on the thread that made the call. Answering true ends the call
  /// with CancelledError, unless its commit has already been sent.
  std::function<bool()> should_cancel{};
  /// Told what long work turns to next, such as "refreshing revenue", on the thread that made the call.
  std::function<void(const std::string& activity)> on_progress{};
  /// See extensions.h.
  std::shared_ptr<const Extensions> extensions{};
};

struct Column {
  std::string name;
  /// As written in DuckDB's SQL, such as "DECIMAL(12,2)".
  std::string type;
  bool nullable = true;

  bool operator==(const Column&) const = default;
};

/// A value for a `?` in SQL; the first alternative is NULL.
using Parameter = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

struct SqlInputs {
  /// Parameters of any type, as one row. Its columns are named "1", "2", ... for `?` and `$1`, or after `$name`.
  ArrowStream params{};
  /// Tables that only this call sees.
  std::map<std::string, ArrowStream> tables{};
};

struct TableOptions {
  /// The columns, given as SQL types or as the schema of a stream whose rows are not read. By default, the data's.
  std::variant<std::monostate, std::vector<Column>, ArrowStream> schema{};
  /// Enforced: unique and not NULL.
  std::vector<std::string> pk{};
  /// Each combination of their values gets its own files.
  std::vector<std::string> partition_by{};
  /// The order into which `Table::maintain` brings the rows; by default, that of `pk`.
  std::vector<std::string> cluster_by{};
  /// Whether two or more such columns are ordered along a Hilbert curve, and not one after another.
  bool interleave = true;
  /// The curve has 2 to this power of cells. By default, enough to make them slightly smaller than row groups.
  std::optional<std::int64_t> cluster_bits{};
  bool if_not_exists = false;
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

/// Reads "auto", "incremental" or "full"; anything else is an InvalidInputError.
RefreshPolicy parse_refresh_policy(const std::string& text);
std::string to_string(RefreshPolicy policy);

/// A promise that no change comes later than `delay` behind the newest time seen.
struct ArrivalBound {
  /// A date or time of a table that the view reads, such as "events.happened_at".
  std::string column;
  std::chrono::microseconds delay{};

  bool operator==(const ArrivalBound&) const = default;
};

/// Splits a view's state by a hash of a key, so that threads or machines can share its refreshes.
struct Sharding {
  /// Columns of the view's inputs, such as "order_id" or "orders.id". Several of one table are one key.
  std::vector<std::string> key{};
  std::uint64_t shards = 8;

  bool operator==(const Sharding&) const = default;
};

/// Tasks of a sharded view's refresh that can run at once, in any process that reaches the lake.
struct TaskSet {
  /// How to open the lake.
  std::string uri;
  std::string branch;
  StorageOptions storage_options;
  /// For people, such as "revenue: shards".
  std::string title;
  /// For `Lake::run_task`, with each of the numbers. It holds neither rows nor credentials.
  std::string work;
  std::vector<std::size_t> numbers;
};

/// Gives what `Lake::run_task` gave for each number, in order. A task may be run any number of times.
using RunTasks = std::function<std::vector<std::string>(const TaskSet&)>;

struct ViewOptions {
  RefreshPolicy refresh = RefreshPolicy::automatic;
  bool replace = false;
  /// State that no such change can touch is retired. A later row is a LateRowError.
  std::optional<ArrivalBound> arrives_within{};
  std::optional<Sharding> shard_by{};
  /// As in RefreshOptions, for the first build.
  RunTasks run_tasks{};
};

struct RefreshOptions {
  /// These and what they read; by default, everything.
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
  /// Recorded with the rows. If the branch already has that batch or a later one, nothing is committed.
  std::optional<StreamBatch> batch{};
};

/// Reads an ISO 8601 date or time, such as "2013-12-01" or "2013-12-01 08:00:00+01". Without an offset it is UTC.
Timestamp parse_timestamp(const std::string& text);

}  // namespace lakelet

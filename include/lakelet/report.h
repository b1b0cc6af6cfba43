// What refreshing and explaining views tell their caller.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/error.h"
#include "lakelet/options.h"
#include "lakelet/result.h"
#include "lakelet/sink.h"

namespace lakelet {

/// These four format values as reports do: "1,234", "1,234 rows", "1.5 MB" and "12 ms".
std::string format_number(std::uint64_t number);
std::string format_count(std::uint64_t count, const std::string& noun);
std::string format_size(std::uint64_t bytes);
std::string format_duration(double seconds);

enum class RefreshMode : std::uint8_t { unchanged, incremental, full };

std::string to_string(RefreshMode mode);

/// One task of a sharded view's refresh.
struct TaskReport {
  /// "read", "shard" or "combine".
  std::string stage;
  std::size_t number = 0;
  std::uint64_t rows_read = 0;
  double seconds = 0;
};

struct ViewReport {
  std::string name;
  RefreshMode mode = RefreshMode::unchanged;
  /// Why it was recomputed. Always set for `full`.
  std::optional<std::string> reason{};
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  /// The rows that it read, from tables and from its state together.
  std::uint64_t rows_read = 0;
  double seconds = 0;
  /// The tasks of a sharded view. A shard that no change reaches has no task.
  std::vector<TaskReport> tasks{};
  /// Messages about columns that depend on the time, if the view is new or their values have moved.
  std::vector<std::string> notices{};
};

struct SourceReport {
  std::string name;
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  std::vector<std::string> new_files{};
  std::vector<std::string> edited_files{};
  std::vector<std::string> removed_files{};
  /// Messages about what the file reader detected or skipped.
  std::vector<std::string> notices{};
  double seconds = 0;

  /// These five come from the SourceBatch of a VersionedSource. `kind` is "change_feed" or "snapshot_diff".
  std::optional<OutsideVersion> start{};
  std::optional<OutsideVersion> end{};
  std::optional<std::string> kind{};
  std::optional<std::string> trusted{};
  std::optional<std::string> fallback{};
  /// The checks that followed from the source's facts or its key, and those that had to be run on the rows.
  std::vector<std::string> proved{};
  std::vector<std::string> checked{};
  /// Whether the source was skipped, because it has no `settings` and has not been added since the lake was opened.
  bool detached = false;
};

/// What a pull found, such as "1 new file, +3 -0 rows". It is empty if the source is unchanged.
std::string describe_pull(const SourceReport& source);

enum class StepStatus : std::uint8_t { ran, skipped, unchanged, waiting, held_back, failed };

/// Returns the status in words, such as "held back".
std::string to_string(StepStatus status);

struct StepReport {
  std::string name;
  StepStatus status = StepStatus::ran;
  /// Why it is waiting or held back.
  std::optional<std::string> reason{};
  /// The tables that it changed.
  std::vector<std::string> changed{};
  double seconds = 0;
};

/// A view of a project that could not be refreshed yet.
struct PostponedView {
  std::string name;
  /// `waiting` or `held_back`.
  StepStatus status = StepStatus::waiting;
  std::string reason;
};

/// The outcome of a check or a test.
struct CheckReport {
  /// Such as "revenue: NotNull(region)" or "tests/totals.sql".
  std::string name;
  OnFail on_fail = OnFail::error;
  std::uint64_t failing_rows = 0;
  /// The rows that it read, as in ViewReport.
  std::uint64_t rows_read = 0;
  /// A few of the rows that fail, as text. Only `test_project` looks for them.
  std::vector<std::string> examples{};
};

/// A line such as "revenue: NotNull(region): 2 rows fail", and one for each example.
std::string to_string(const CheckReport& check);

/// What a project's run does to something other than rows, or what a dry run would do.
struct Action {
  std::string name;
  /// In a run: "defined" or "redefined", of a plain view or a macro. In a dry run also "pulled", "built", "rebuilt",
  /// "refreshed", "run", "written" or "dropped".
  std::string verb;
  std::string reason{};
};

struct Report {
  /// The lake's version afterwards.
  Version version = 0;
  std::vector<SourceReport> sources{};
  /// The views, each listed after those that it reads.
  std::vector<ViewReport> views{};
  /// Views and sources that a project no longer defines.
  std::vector<std::string> dropped{};
  /// One entry for each sink of the refreshed views.
  std::vector<SinkWrite> writes{};
  /// The sinks that were skipped, because they have no `settings` and have not been added since the lake was opened.
  std::vector<std::string> detached_sinks{};
  /// Messages about damaged checkpoints, which a refresh rebuilds, and broken views, which it passes over.
  std::vector<std::string> notices{};

  /// The checks and tests of what was refreshed.
  std::vector<CheckReport> checks{};

  /// The rest is filled only by a project's run.
  bool is_dry_run = false;
  std::vector<Action> actions{};
  std::vector<StepReport> steps{};
  std::vector<PostponedView> postponed{};
  std::vector<Failure> failures{};

  /// Throws NotFoundError if the refresh did not cover that view.
  const ViewReport& view(const std::string& name) const;
};

/// One line for each source, view, step and sink, such as "revenue: incremental, +1 -0 rows, 2 ms".
std::string to_string(const Report& report);
/// The report as a JSON object. Sources, views, steps and postponed views are objects keyed by name.
std::string to_json(const Report& report);

struct ExplainedOperator {
  /// 0 for the operator that gives the view's rows; its inputs follow it, one level deeper.
  unsigned depth = 0;
  std::string kind;
  std::string detail;
  std::string strategy;
  std::uint64_t state_rows = 0;
  std::uint64_t state_bytes = 0;
  /// In a sharded view: "partitioned", "replicated" or "combined". Its state is then that of all shards together.
  std::optional<std::string> placement{};
};

/// The state of one shard.
struct ExplainedShard {
  std::uint64_t partitioned_bytes = 0;
  std::uint64_t replicated_bytes = 0;
};

struct ExplainedInput {
  std::string name;
  /// The version that the view reflects.
  Version version = 0;
};

struct Explanation {
  std::string name;
  std::string query;
  RefreshPolicy refresh = RefreshPolicy::automatic;
  /// `incremental` or `full`: how a change reaches the view.
  RefreshMode mode = RefreshMode::incremental;
  /// Why the view is recomputed. Set only if `mode` is `full`.
  std::optional<std::string> reason{};
  std::vector<ExplainedOperator> operators{};
  std::vector<ExplainedInput> inputs{};
  /// The relative bound within which a rerun reproduces doubles. It is 0 for the same bits, and empty if there is none.
  std::optional<double> epsilon{};

  /// These four are for a sharded view. An input that it reads twice can be both partitioned and replicated.
  std::vector<std::string> shard_by{};
  std::vector<std::string> partitioned{};
  std::vector<std::string> replicated{};
  std::vector<ExplainedShard> shards{};

  /// Messages about columns that depend on the time, and so have the view's rows rewritten when it moves.
  std::vector<std::string> notices{};
};

std::string to_string(const Explanation& explanation);

/// Requests that a Lake has made to its store since it was opened.
struct StoreCounts {
  std::uint64_t reads = 0;
  std::uint64_t bytes_read = 0;
  /// Durable writes: one for each object.
  std::uint64_t writes = 0;
  std::uint64_t bytes_written = 0;
};

}  // namespace lakelet

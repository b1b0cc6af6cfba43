// Hand-written incremental logic that is safe to replay.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/table.h"

namespace lakelet {

struct RunOptions {
  /// The run's freshness: the time with which its writes are stamped, by default now. Repeating the step's last `f`
  /// makes the run a replay, and an earlier `f` is a DeltaError.
  std::optional<Timestamp> f{};
  /// Whether every delta is the whole table.
  bool full = false;
};

/// The rows of a write. An empty ArrowStream stands for none.
struct StepData {
  // NOLINTNEXTLINE(google-explicit-constructor)
  StepData(ArrowStream stream = {}, bool types_are_guessed = false)
      : rows(std::move(stream)), has_guessed_types(types_are_guessed) {}

  ArrowStream rows;
  /// Whether the types were only inferred from the values. Such types are not compared with the table's.
  bool has_guessed_types;
};

struct Retention {
  /// Keeps only what was stamped within this long before the run's `f`.
  std::optional<std::chrono::microseconds> time{};
  /// Keeps only what this many of the newest runs that changed the table wrote.
  std::optional<std::uint64_t> runs{};
};

struct AppendTableOptions {
  std::vector<std::string> pk{};
  /// Whether a key that repeats is a DeltaError. If not, `pk` is recorded unchecked.
  bool fail_on_conflict = true;
  /// Rows outside the retention are deleted.
  Retention retain{};
};

struct MergeTableOptions {
  std::vector<std::string> pk{};
  /// Trims only the history that `read_delta` follows. No row is deleted.
  Retention retain{};
  /// The bytes of edits at which the table is compacted. By default LAKELET_COMPACT_THRESHOLD, else 256 MiB.
  std::optional<std::uint64_t> compact_threshold{};
  /// These three are as in TableOptions. If none is set, the table keeps its clustering.
  std::vector<std::string> cluster_by{};
  bool interleave = true;
  std::optional<std::int64_t> cluster_bits{};
};

/// How a table changed since a step last read it. It stays readable after its run.
class Delta {
 public:
  struct State;

  explicit Delta(std::shared_ptr<const State> state);

  /// The change as weighted rows: the table's columns and `_weight`. Equal rows are added up.
  Result zset() const;
  /// The rows with a weight above zero, each that many times.
  Result upserts() const;
  /// The keys that were removed and not put back. Without a key it has the table's columns, and no rows.
  Result deletes() const;
  /// Whether it is the whole table, and so replaces all that earlier deltas gave.
  bool is_full() const;
  std::vector<std::string> pk() const;
  bool is_empty() const { return keys_count() == 0; }
  /// How many rows changed. With a key, an update counts once.
  std::uint64_t keys_count() const;

 private:
  std::shared_ptr<const State> state_;
};

/// One run of a step. It is a transaction, whose writes commit together with how far it has read. A call that fails
/// leaves it as it was. Copies refer to the same run, which is rolled back if the last copy is destroyed while active.
///
/// In a table that steps write, the run sees the newest version stamped at or before `f`. In any other, it sees the
/// version at its start. A replay does not see the writes of the attempt that it replaces.
class StepRun {
 public:
  class State;

  explicit StepRun(std::shared_ptr<State> state);

  const std::string& name() const;
  Timestamp f() const;
  /// The `f` of the run before this one. Empty for the step's first run.
  std::optional<Timestamp> previous_f() const;
  bool is_replay() const;

  /// These throw MissingSourceAsset for a table that is not published yet. The SQL may not write to the lake.
  Result sql(const std::string& text, const std::vector<Parameter>& params = {});
  Result sql(const std::string& text, SqlInputs inputs);
  Scan read_table(const std::string& name);
  /// Returns how the table changed since the step last read it, without the run's own writes.
  Delta read_delta(const std::string& name);

  /// Each write creates its table on first use, adds the data's new columns to it, and stamps `_freshness` with `f`.
  /// It says whether it changed anything; in a replay, whether it differs from the same write of the earlier attempt.
  bool append_table(const std::string& name, StepData data, const AppendTableOptions& options = {});
  /// Makes the table hold exactly `data`, by writing only the rows that differ.
  bool merge_table(const std::string& name, StepData data, const MergeTableOptions& options);
  /// Applies weighted rows. `zset` has the table's columns and `_weight`.
  bool apply_zset(const std::string& name, StepData zset, const MergeTableOptions& options);
  /// Inserts or replaces rows by key, and deletes `delete_keys`, which needs only the key's columns. A key that is in
  /// both is kept.
  bool upsert_table(const std::string& name, StepData data, const MergeTableOptions& options,
                    ArrowStream delete_keys = {});
  bool write_table(const std::string& name, StepData data);

  /// Declares that nothing changed, so that a project does not run the steps downstream for this run's sake.
  void skip();

  /// Commits, and returns the branch's version afterwards. Whatever the outcome, the run has ended. Throws
  /// ConflictError if the same step, or a writer of one of its tables, has committed meanwhile.
  Version commit();
  void rollback();
  bool is_active() const;

  /// Returns the table that a write would go to, without its rows, or nothing if it does not exist yet.
  std::optional<Table> describe(const std::string& name);

 private:
  std::shared_ptr<State> state_;
};

/// A step of a project.
struct StepDefinition {
  std::string name;
  /// The tables, sources and views that it may read, besides those that it writes.
  std::vector<std::string> reads{};
  std::vector<std::string> writes{};
  /// Any text that changes when its logic does.
  std::string code{};
  /// Where it is defined, for messages.
  std::string origin{};
  /// Does the work. The project commits the run afterwards.
  std::function<void(StepRun&)> work{};
};

}  // namespace lakelet

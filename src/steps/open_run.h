// One run of a step, from its start to its commit.
#pragma once

#include "steps/table_writes.h"

namespace lakelet {

struct RunOutcome {
  /// The names of the tables that it changed.
  std::vector<std::string> changed;
  bool skipped = false;
};

/// Only one thread may use it at a time. The names of tables that it is given must be canonical.
class OpenRun {
 public:
  /// `declared` is set for a step of a project, and must outlive the run.
  OpenRun(const DatabasePtr& database, const std::string& step, const RunOptions& options,
          const StepDefinition* declared = nullptr);

  Session& session() { return session_; }
  const StepRecord& record() const { return record_; }
  bool is_replay() const { return earlier_ && earlier_->f == record_.f; }

  /// Returns the table as of this run's `f`, with the run's own writes. Throws MissingSourceAsset if it is not
  /// published yet.
  const Relation& visible_version(const std::string& name);
  /// Runs `query`, which may read the lake as this run sees it but not write to it.
  void read_with_sql(const std::function<void()>& query);

  /// The part of a table's history that the step has yet to read.
  struct Window {
    /// The committed version at which the window ends.
    Relation relation;
    /// Where the step's last read ended. Empty on a first read.
    std::optional<TablePosition> since;
  };
  Window window_of(const std::string& name);
  /// The step's next run goes on from the end of that window.
  void note_read(const Window& window);

  /// One write of a run, apart from its data.
  struct Write {
    std::string name;
    TableKind kind = TableKind::plain;
    /// Whether the table's rows afterwards do not depend on those before.
    bool is_complete = false;
    Retention retention{};
    std::optional<std::uint64_t> compact_threshold{};
  };
  /// Runs one write, and returns whether it changed anything. A write that fails is undone.
  bool write(const Write& request, StepData data, const std::function<Checksum(TableWrite&)>& work);
  void skip() { skipped_ = true; }

  /// Writes the last of the run into the session's transaction, for the caller to commit.
  RunOutcome finish();
  /// Compacts the merge tables that have reached their threshold. It is called after the commit, and never fails.
  void compact();

 private:
  /// A table that this run, or the attempt that it replaces, has written.
  struct Output {
    RunMark mark;
    std::vector<Checksum> effects{};
    std::optional<StepOutput> earlier{};
    /// Why the earlier attempt's rows are still there.
    std::optional<std::string> obstacle{};
    std::optional<std::uint64_t> compact_threshold{};
  };

  void choose_window(const RunOptions& options);
  void undo_earlier_attempt();
  void check_declared(const std::string& name, bool writes) const;
  const Relation* version_to_read(const Relation& relation);
  void check_undone(const std::string& name) const;
  /// Records the output in the step's record, and returns whether the table changes.
  bool finish_output(const std::string& name, Output& output);
  void note_declared_tables();

  Session session_;
  std::optional<LookupScope> lookups_;
  std::string name_;
  const StepDefinition* declared_;
  std::shared_ptr<const StepRecord> earlier_;
  StepRecord record_;
  std::map<std::string, Output, NameOrder> outputs_;
  /// The version at `f` of each table that has been stamped since. It is empty for one that was first published later.
  std::map<std::string, std::optional<Relation>, NameOrder> older_versions_;
  bool skipped_ = false;
};

/// Whether one of the names, in any spelling, is `name`.
bool lists_table(const std::vector<std::string>& names, const std::string& name);

/// Whether one of the step's tables has been dropped or replaced since its last run. Deltas could not refill it.
bool has_lost_output(const Snapshot& snapshot, const StepDefinition& step, const StepRecord& last);

}  // namespace lakelet

// One run of a step, from its start to its commit.
#pragma once

#include "steps/table_writes.h"

namespace lakelet {

struct RunOutcome {
  /// The names of the tables that it changed.
  std::vector<std::string> changed;
  bool skipped = false;
};

/// For one thread at a time. Tables' names are canonical.
class OpenRun {
 public:
  /// `declared` is set for a step of a project, and must outlive the run.
  OpenRun(const DatabasePtr& database, const std::string& step, const RunOptions& options,
          const StepDefinition* declared = nullptr);

  Session& session() { return session_; }
  const StepRecord& record() const { return record_; }
  bool is_replay() const { return earlier_ && earlier_->f == record_.f; }

  /// As this run sees it, with its own writes. MissingSourceAsset if it is not published yet.
  const Relation& see(const std::string& name);
  /// Runs `query`, which may read the lake as this run sees it but not write to it.
  void read_with_sql(const std::function<void()>& query);

  struct Window {
    /// Committed.
    Relation relation;
    /// None on a first read.
    std::optional<TablePosition> since;
  };
  Window window_of(const std::string& name);
  /// The step's next run goes on from the end of that window.
  void note_read(const Window& window);

  struct Write {
    std::string name;
    TableKind kind = TableKind::plain;
    /// Whether the table's rows afterwards do not depend on those before.
    bool is_complete = false;
    Retention retention{};
    std::optional<std::uint64_t> compact_threshold{};
  };
  /// Says whether it changed anything. It is undone if it fails.
  bool write(const Write& request, StepData data, const std::function<Checksum(TableWrite&)>& work);
  void skip() { skipped_ = true; }

  /// Writes the last of the run into the session's transaction, for the caller to commit.
  RunOutcome finish();
  /// Comes after the commit, and never fails.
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
  bool settle(const std::string& name, Output& output);
  void note_declared_tables();

  Session session_;
  std::optional<LookupScope> lookups_;
  std::string name_;
  const StepDefinition* declared_;
  std::shared_ptr<const StepRecord> earlier_;
  StepRecord record_;
  std::map<std::string, Output, NameOrder> outputs_;
  /// The tables whose latest version is stamped after `f`; no value for one that was first published then.
  std::map<std::string, std::optional<Relation>, NameOrder> turned_back_;
  bool skipped_ = false;
};

/// Whether one of the names, in any spelling, is `name`.
bool lists_table(const std::vector<std::string>& names, const std::string& name);

/// Whether one of the step's tables has been dropped or replaced since its last run. Deltas could not fill that.
bool has_lost_output(const Snapshot& snapshot, const StepDefinition& step, const StepRecord& last);

}  // namespace lakelet

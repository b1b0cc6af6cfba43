// A folder of versioned tables, and the views over them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lakelet/arrow.h"
#include "lakelet/file_source.h"
#include "lakelet/options.h"
#include "lakelet/overview.h"
#include "lakelet/report.h"
#include "lakelet/result.h"
#include "lakelet/status.h"
#include "lakelet/step.h"
#include "lakelet/transaction.h"
#include "lakelet/upkeep.h"
#include "lakelet/verification.h"

namespace lakelet {

/// Safe to share between threads. Each call sees every commit that finished before it began, from any process.
/// Copies refer to the same open lake.
class Lake {
 public:
  class State;

  explicit Lake(std::shared_ptr<State> state);

  const std::string& uri() const;
  const std::string& branch() const;
  /// The branch's latest commit.
  Version version() const;

  /// Runs one or more statements and gives the last one's result. Parameters belong to the last statement.
  Result sql(const std::string& text, const std::vector<Parameter>& params = {});
  Result sql(const std::string& text, SqlInputs inputs);

  /// `data` may be an empty ArrowStream when `options` has a schema.
  Table create_table(const std::string& name, ArrowStream data, TableOptions options = {});
  /// The SQL types that a stream's columns would have in a table.
  std::vector<Column> sql_columns(ArrowStream data) const;
  Table table(const std::string& name, const AsOf& as_of = {}) const;
  /// Matches columns by name, commits, and gives the table's new version.
  Table append(const std::string& name, ArrowStream data);
  /// What `lakelet load` does: it loads files, folders or globs in one commit, and creates the table if need be.
  LoadReport load(const std::string& name, const std::vector<std::string>& paths, const LoadOptions& options = {});
  /// Publishes drafts of any number of tables as one commit, and gives its number. It follows commits that changed
  /// other tables, appended, edited other rows or compacted; any other is a ConflictError, and nothing is published.
  Version commit(const std::vector<Table>& drafts, const std::optional<std::string>& message = {});
  /// Writes the files of one part of a write that many processes share, and gives a text for `commit_parts`. All its
  /// parts have one `write_name`, and are safe from garbage collection while any is being written. `layout` is for a
  /// table that does not exist yet; one that does must agree with it.
  std::string write_part(const std::string& name, ArrowStream data, const std::string& write_name,
                         TableOptions layout = {});
  /// Publishes parts as one commit, which creates the table if need be, and gives the version afterwards.
  Version commit_parts(const std::string& name, const std::vector<std::string>& parts,
                       const PartsOptions& options = {});
  Transaction transaction();
  /// Makes the commit of an AmbiguousCommitError happen exactly once, and gives its number.
  Version recover_write(const std::string& receipt);
  /// Sorted names. Sources count as tables.
  std::vector<std::string> tables() const;
  std::vector<std::string> views() const;
  /// Dropping what a view reads needs `cascade`, which drops that view too.
  void drop(const std::string& name, bool cascade = false);
  /// Refused while a view reads it.
  void rename(const std::string& name, const std::string& new_name);

  /// At a version of this branch; by default, its latest. No data is copied.
  void create_branch(const std::string& name, std::optional<Version> version = {});
  void create_tag(const std::string& name, std::optional<Version> version = {});
  std::vector<std::string> branches() const;
  std::vector<std::string> tags() const;
  void drop_branch(const std::string& name);
  void drop_tag(const std::string& name);
  /// Publishes that branch's changes here in one commit, and gives the version afterwards. ConflictError if both
  /// changed one table, or one view's definition.
  Version merge_branch(const std::string& name);
  /// Brings the table back as it was, in a new commit.
  Table restore(const std::string& name, Version version);
  /// The branch's retained commits, newest first: at most `limit`, and with `table` only those that touched it. It
  /// reads no further back than it has to.
  std::vector<CommitInfo> history(std::size_t limit = SIZE_MAX, const std::optional<std::string>& table = {}) const;

  /// Has refreshes and runs expire and collect older history by themselves, sparing what any view, step or sink has yet
  /// to read. With no value, all history stays. It is stored in the lake, and only main may set it.
  void set_retention(std::optional<std::chrono::microseconds> age);
  std::optional<std::chrono::microseconds> retention() const;
  /// Forgets older versions on every branch, but none that a branch or a tag is at. Says how many.
  std::uint64_t expire_snapshots(const Cutoff& older_than);
  /// Deletes what no retained version needs. GarbageCollectionAborted, and nothing deleted, if metadata is unreadable.
  Collected garbage_collect(const CollectionOptions& options = {});
  /// Reads and checksums everything that is reachable, and describes each problem.
  std::vector<std::string> check() const;

  /// Defines the view and fills it, in one commit.
  Table create_view(const std::string& name, const std::string& query, const ViewOptions& options = {});
  /// Pulls sources and brings views to one snapshot, in one commit or not at all; then writes sinks. A sink that
  /// fails holds back no other, and its error is thrown last.
  Report refresh(const RefreshOptions& options = {});
  /// Runs one task of a TaskSet. It writes objects and publishes nothing.
  std::string run_task(const std::string& work, std::size_t number);
  Explanation explain(const std::string& name) const;
  /// For each view, by name. It lists sources' files and asks outside tables for their versions, but reads no rows.
  std::vector<ViewStatus> status() const;
  /// `history` is how many versions and refreshes to list for each part.
  Overview overview(std::size_t history = 0, OverviewScope scope = OverviewScope::outside) const;
  /// It lists the lake's objects, and reads a bounded number of commits.
  StorageUse storage_use() const;
  /// Recomputes the views (by default, all) in DuckDB at the versions that they reflect, and compares.
  Verification verify(const std::vector<std::string>& names = {}) const;

  /// Begins a run of the named step.
  StepRun run(const std::string& step, const RunOptions& options = {});

  /// Makes an outside table readable under that name, and reads it if it is new. Adding a name again replaces its
  /// settings. A source without `settings` must be added again after each opening, and then goes on where it was.
  void add_source(const std::string& name, std::shared_ptr<VersionedSource> source, const SourceOptions& options = {});
  void add_source(const std::string& name, const FileSource& files, const SourceOptions& options = {});
  /// Drops its table too. Refused while a view reads it.
  void remove_source(const std::string& name);
  /// Each later refresh of the view on this branch writes the sink. One without `settings` must be added again after
  /// each opening. Refused if the view cannot be reproduced as the sink asks.
  void add_sink(const std::string& view, std::shared_ptr<Sink> sink);
  /// What the sink has stored stays.
  void remove_sink(const std::string& name);

  StoreCounts store_counts() const;

  /// Later calls fail. It waits for background maintenance. Calls under way finish, and Tables and Results stay
  /// readable.
  void close();

 private:
  std::shared_ptr<State> state_;
};

Lake open(const std::string& uri, Options options = {});

/// For a prompt: whether the text ends with a semicolon that is outside quotes and comments, and not within BEGIN and
/// COMMIT.
bool is_complete_sql(const std::string& text);

/// This library's release, such as "0.1.0".
std::string library_version();

}  // namespace lakelet

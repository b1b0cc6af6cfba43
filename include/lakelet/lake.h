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
#include "lakelet/revision.h"
#include "lakelet/status.h"
#include "lakelet/step.h"
#include "lakelet/transaction.h"
#include "lakelet/upkeep.h"
#include "lakelet/verification.h"

namespace lakelet {

/// An open lake, on one branch or tag. It is safe to share between threads, and copies refer to the same open lake.
/// Each call sees every commit that finished before it began, from any process.
class Lake {
 public:
  class State;

  explicit Lake(std::shared_ptr<State> state);

  const std::string& uri() const;
  const std::string& branch() const;
  /// The number of the branch's latest commit.
  Version version() const;

  /// Returns another connection to this open lake, with TEMP objects, settings and attached connectors of its own. It
  /// shares the cache, the threads and the memory limit, so it is cheap. Closing either leaves the other open.
  Lake connect(ConnectionOptions options = {}) const;

  /// Runs one or more statements and gives the last one's result. Parameters belong to the last statement.
  Result sql(const std::string& text, const std::vector<Parameter>& params = {});
  Result sql(const std::string& text, SqlInputs inputs);

  /// Creates a table that holds `data`, which may be an empty ArrowStream if `options` has a schema.
  Table create_table(const std::string& name, ArrowStream data, TableOptions options = {});
  /// The SQL types that a stream's columns would have in a table.
  std::vector<Column> sql_columns(ArrowStream data) const;
  Table table(const std::string& name, const AsOf& as_of = {}) const;
  /// Appends `data`, matching columns by name, and commits. Returns the table's new version.
  Table append(const std::string& name, ArrowStream data);
  /// Loads files, folders or globs in one commit, as `lakelet load` does. Creates the table if it does not exist.
  LoadReport load(const std::string& name, const std::vector<std::string>& paths, const LoadOptions& options = {});
  /// Publishes drafts (see `Table`) of any number of tables as one commit, and returns its number. Meanwhile others may
  /// have changed other tables, appended, edited other rows or compacted. After any other change it throws
  /// ConflictError, and publishes nothing.
  Version commit(const std::vector<Table>& drafts, const std::optional<std::string>& message = {});
  /// Writes the files of one part of a write that many processes share, and returns a token for `commit_parts`. Parts
  /// with the same `write_name` are safe from garbage collection while any of them is being written. `layout` describes
  /// the table if it does not exist yet; an existing table must agree with it.
  std::string write_part(const std::string& name, ArrowStream data, const std::string& write_name,
                         TableOptions layout = {});
  /// Publishes parts as one commit, which creates the table if need be, and gives the version afterwards.
  Version commit_parts(const std::string& name, const std::vector<std::string>& parts,
                       const PartsOptions& options = {});
  Transaction transaction();
  /// Takes the receipt of an AmbiguousCommitError, and makes that commit happen exactly once. Returns its number.
  Version recover_write(const std::string& receipt);
  /// These three return sorted names. Sources count as tables, and `views` are the materialized ones.
  std::vector<std::string> tables() const;
  std::vector<std::string> views() const;
  std::vector<std::string> plain_views() const;
  /// Drops a table or a view. If other views read it, `cascade` is required, and drops those too.
  void drop(const std::string& name, bool cascade = false);
  /// Renames a table or a view. This is refused while a view reads it.
  void rename(const std::string& name, const std::string& new_name);

  /// These two start from a version of this branch, by default its latest. No data is copied.
  void create_branch(const std::string& name, std::optional<Version> version = {});
  void create_tag(const std::string& name, std::optional<Version> version = {});
  std::vector<std::string> branches() const;
  std::vector<std::string> tags() const;
  void drop_branch(const std::string& name);
  void drop_tag(const std::string& name);
  /// Merges the named branch into this one in one commit, and returns the version afterwards. Throws ConflictError if
  /// both branches changed the same table, or the same view's definition.
  Version merge_branch(const std::string& name);
  /// Brings the table back as it was at `version`, in a new commit.
  Table restore(const std::string& name, Version version);
  /// Brings back every table, view, source and step as it was, in one new commit, and drops what was created since.
  /// Then it writes the sinks, whose definitions stay. If one fails, its error is thrown though the commit stands.
  RollbackReport rollback(const Revision& target, const RollbackOptions& options = {});
  /// Lists the tables, sources, views, macros and types that differ from a branch, a tag or a version.
  std::vector<Difference> diff(const Revision& against) const;
  /// Finds the rows in which one table, source, view or plain view differs.
  DifferingRows diff(const std::string& name, const Revision& against) const;
  /// Lists at most `limit` of the branch's retained commits, newest first. With `table`, it lists only those that
  /// touched that table. It reads no further back than it has to.
  std::vector<CommitInfo> history(std::size_t limit = SIZE_MAX, const std::optional<std::string>& table = {}) const;

  /// Makes refreshes and runs expire and collect history older than `age`, except what a view, step or sink has yet to
  /// read. Without an age, all history stays. The setting is stored in the lake, and only main may change it.
  void set_retention(std::optional<std::chrono::microseconds> age);
  std::optional<std::chrono::microseconds> retention() const;
  /// Expires older versions on every branch, except those that a branch or a tag points to. Returns how many.
  std::uint64_t expire_snapshots(const Cutoff& older_than);
  /// Deletes the files that no retained version needs. If metadata is unreadable, it throws GarbageCollectionAborted
  /// and deletes nothing.
  Collected garbage_collect(const CollectionOptions& options = {});
  /// Reads and checksums everything that is reachable, and describes each problem.
  std::vector<std::string> check() const;

  /// Defines the view and fills it, in one commit.
  Table create_view(const std::string& name, const std::string& query, const ViewOptions& options = {});
  /// Pulls sources and brings views up to date with one snapshot, in one commit or not at all. Then it writes the
  /// sinks. If one sink fails, the others are still written, and its error is thrown at the end.
  Report refresh(const RefreshOptions& options = {});
  /// Runs one task of a TaskSet. It writes objects and publishes nothing.
  std::string run_task(const std::string& work, std::size_t number);
  Explanation explain(const std::string& name) const;
  /// Says for each view, in order of name, whether it is stale. It lists sources' files and asks outside tables for
  /// their versions, but reads no rows.
  std::vector<ViewStatus> status() const;
  /// Describes every table, source, view, step and sink. `history` is how many versions and refreshes to list for each.
  Overview overview(std::size_t history = 0, OverviewScope scope = OverviewScope::outside) const;
  /// Says what the lake's bytes are used for. It lists the lake's objects, and reads a bounded number of commits.
  StorageUse storage_use() const;
  /// Recomputes the views (by default, all) in DuckDB at the versions that they reflect, and compares.
  Verification verify(const std::vector<std::string>& names = {}) const;

  /// Begins a run of the named step.
  StepRun run(const std::string& step, const RunOptions& options = {});

  /// Makes an outside table readable under that name, and reads it if it is new. Adding a name again replaces its
  /// settings. A source without `settings` must be added again after each opening, and then goes on where it was.
  void add_source(const std::string& name, std::shared_ptr<VersionedSource> source, const SourceOptions& options = {});
  void add_source(const std::string& name, const FileSource& files, const SourceOptions& options = {});
  /// Removes the source and drops its table. This is refused while a view reads it.
  void remove_source(const std::string& name);
  /// Makes each later refresh of the view on this branch write the sink. A sink without `settings` must be added again
  /// after each opening. The call is refused if the view is less reproducible than the sink asks.
  void add_sink(const std::string& view, std::shared_ptr<Sink> sink);
  /// Stops writing the sink. The rows that it has stored stay.
  void remove_sink(const std::string& name);

  StoreCounts store_counts() const;

  /// Waits for background maintenance, and makes later calls fail. Calls under way finish, and Tables and Results stay
  /// readable.
  void close();

 private:
  std::shared_ptr<State> state_;
};

Lake open(const std::string& uri, Options options = {});

/// Whether a prompt can run the text: it ends with a semicolon that is outside quotes and comments, and not between
/// BEGIN and COMMIT.
bool is_complete_sql(const std::string& text);

/// The names of the last statement's parameters, in order: "1", "2", ... for `?` and `$1`, and "name" for `$name`.
std::vector<std::string> sql_parameters(const std::string& text);

/// This library's release, such as "0.1.0".
std::string library_version();

}  // namespace lakelet

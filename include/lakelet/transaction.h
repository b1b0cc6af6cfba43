// Writes to any number of tables that are committed together, and replayed if another writer gets in between.
#pragma once

#include "lakelet/table.h"

namespace lakelet {

/// The row counts of a write within a transaction. The caller may act on a count that it has read, so from then on the
/// commit throws ConflictError if a replay would count differently.
class PendingCounts {
 public:
  struct State;

  explicit PendingCounts(std::shared_ptr<State> state);

  std::uint64_t inserted() const;
  std::uint64_t updated() const;
  std::uint64_t deleted() const;

 private:
  std::shared_ptr<State> state_;
};

/// A transaction reads one snapshot and its own writes, which work like those of `Table`. A call that fails leaves it
/// as it was. Copies refer to the same transaction, which is rolled back if the last copy is destroyed while active.
class Transaction {
 public:
  class State;

  explicit Transaction(std::shared_ptr<State> state);

  /// `table` and `sql` hand rows to the caller. If a table that those came from changes before the commit, or a result
  /// that has been read would come out differently, the commit throws ConflictError instead of replaying.
  Table table(const std::string& name);
  Result sql(const std::string& text, const std::vector<Parameter>& params = {});
  Result sql(const std::string& text, SqlInputs inputs);

  void create_table(const std::string& name, ArrowStream data, TableOptions options = {});
  void append(const std::string& name, ArrowStream data, const PartitionValues& partition_values = {});
  void overwrite(const std::string& name, ArrowStream data, const Filter& filter = {});
  void append_files(const std::string& name, const std::vector<std::string>& paths);
  void delete_files(const std::string& name, const std::vector<std::string>& paths);
  PendingCounts delete_rows(const std::string& name, const Filter& filter = {});
  PendingCounts patch_rows(const std::string& name, const Filter& filter, const Assignments& set);
  PendingCounts merge_rows(const std::string& name, ArrowStream data, const std::vector<std::string>& on,
                           const MergeOptions& options = {});
  void add_columns(const std::string& name, const Assignments& columns);
  void alter_schema(const std::string& name, const std::vector<SchemaChange>& changes);
  void expire_snapshots(const Cutoff& older_than);

  /// Commits, and returns the branch's version afterwards. Whatever the outcome, the transaction has ended.
  Version commit(const std::optional<std::string>& message = {});
  void rollback();
  bool is_active() const;

  /// Returns the table without its rows. Unlike `table`, this does not count as reading it.
  Table describe(const std::string& name);

 private:
  std::shared_ptr<State> state_;
};

}  // namespace lakelet

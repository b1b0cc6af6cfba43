// Writes to any number of tables that are committed together, and made again if another writer gets in between.
#pragma once

#include "lakelet/table.h"

namespace lakelet {

/// What a write within a transaction counted. Once one of these has been asked for, the caller may have acted on it,
/// so the transaction is a ConflictError if making it again would count otherwise.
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

/// It reads its own writes on one snapshot. A call that fails leaves it as it was. Copies refer to the same
/// transaction, which is rolled back if the last one goes while it is active. The writes are those of `Table`.
class Transaction {
 public:
  class State;

  explicit Transaction(std::shared_ptr<State> state);

  /// These two hand rows to the caller. If a table that they came from changes before the commit, that is a
  /// ConflictError, and the transaction is not made again. Nor is it if a result that
  /// has been read would come out differently.
  Table table(const std::string& name);
  Result sql(const std::string& text, const std::vector<Parameter>& params = {});
  Result sql(const std::string& text, SqlInputs inputs);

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

  /// Gives the branch's version afterwards. Whatever the outcome, the transaction has ended.
  Version commit(const std::optional<std::string>& message = {});
  void rollback();
  bool is_active() const;

  /// The table without its rows, which can be asked for without reading it.
  Table describe(const std::string& name);

 private:
  std::shared_ptr<State> state_;
};

}  // namespace lakelet

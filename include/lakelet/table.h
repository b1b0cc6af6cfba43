// One version of a table, or of a view's rows.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/blob.h"
#include "lakelet/edits.h"
#include "lakelet/history.h"
#include "lakelet/result.h"

namespace lakelet {

struct TableIdentity {
  /// Changes when the table is dropped and created again.
  std::string table_id;

  bool operator==(const TableIdentity&) const = default;
};

/// The columns to read. By default, all that are not hidden.
using ColumnNames = std::optional<std::vector<std::string>>;

struct ScanOptions {
  ColumnNames columns{};
  Filter filter{};
  /// Whether to add the column `_row_id`.
  bool row_ids = false;
  /// Whether to use the lake's threads, or how many of them.
  std::variant<bool, unsigned> parallel = true;
  /// Whether to check the checksums of Parquet files; all other data is always checked. By default they are checked,
  /// unless LAKELET_VERIFY_CHECKSUMS is 0, false, no or off.
  std::optional<bool> verify_checksums{};
};

struct EditResult;
class Writer;
class ColumnWriter;

/// A compaction that runs in the background. Wait for it, or close its lake, before the program ends.
class MaintenanceTask {
 public:
  struct State;

  explicit MaintenanceTask(std::shared_ptr<State> state);

  /// Waits for at most `time`, and returns whether the task has ended.
  bool wait_for(std::chrono::microseconds time) const;
  /// Waits, and gives the versions that it committed. Throws what stopped it.
  std::vector<Version> result() const;

 private:
  std::shared_ptr<State> state_;
};

/// One version of a table. It never changes, and is cheap to copy. A write returns a draft: a new Table that can be
/// read and written again, and that nobody else sees until `Lake::commit`. A write with no effect returns the table
/// that it started from.
class Table {
 public:
  struct State;

  explicit Table(std::shared_ptr<const State> state);

  std::string name() const;
  /// The commit that last changed the table. Empty for a draft.
  std::optional<Version> version() const;
  /// The name with the version, such as "orders@v12". Empty for a draft.
  std::optional<std::string> address() const;
  TableIdentity identity() const;
  std::vector<Column> schema() const;
  /// A result without rows, in the types that new data must fit. A column or member that has never held a value, and so
  /// takes any type, has the type of NULL.
  Result expected_columns() const;
  std::vector<std::string> pk() const;
  std::vector<std::string> partition_by() const;
  std::vector<std::string> cluster_by() const;
  /// Counts the rows from metadata, without reading data.
  std::uint64_t row_count() const;
  /// The path of each fragment. A small one lies in a commit's record, as "<path>#<offset>", until it is compacted.
  std::vector<std::string> files() const;
  /// Whether both are the very same version or draft.
  bool operator==(const Table& other) const;

  /// Returns the newest version of this table on the branch.
  Table latest() const;
  /// Its retained versions up to this one, newest first.
  std::vector<TableSnapshot> snapshots() const;
  Scan scan(const ScanOptions& options = {}) const;
  /// Says which rows of which fragments changed after `since`, which is this table or an ancestor. Reads no data file.
  ChangePlan plan_changes(const Table& since, const ColumnNames& columns = {}) const;
  /// Scans the net changes to `columns` after `since`, with `_row_id` and `_change_kind`: insert, delete, update_before
  /// or update_after. `filter` keeps both halves of an update if one passes.
  Scan changes_since(const Table& since, const ColumnNames& columns = {}, const Filter& filter = {}) const;

  [[nodiscard]] Table append(ArrowStream data, const PartitionValues& partition_values = {}) const;
  /// Replaces the rows that pass `filter`.
  [[nodiscard]] Table overwrite(ArrowStream data, const Filter& filter = {}) const;
  /// Copies local Parquet files into the lake as they are.
  [[nodiscard]] Table append_files(const std::vector<std::string>& paths) const;
  /// Deletes the rows of whole fragments, named by their paths from `files`.
  [[nodiscard]] Table delete_files(const std::vector<std::string>& paths) const;
  [[nodiscard]] EditResult delete_rows(const Filter& filter = {}) const;
  /// Updates the rows that pass `filter`. Each expression must have its column's type.
  [[nodiscard]] EditResult patch_rows(const Filter& filter, const Assignments& set) const;
  /// Merges `data` into the table, matching rows by the columns `on`. A key may occur in `data` only once, and NULL
  /// never matches. Columns that `data` lacks keep their values.
  [[nodiscard]] EditResult merge_rows(ArrowStream data, const std::vector<std::string>& on,
                                      const MergeOptions& options = {}) const;
  [[nodiscard]] Writer writer() const;

  /// Adds computed columns, and writes only those. Each expression is evaluated on its own row.
  [[nodiscard]] Table add_columns(const Assignments& columns) const;
  /// Returns a writer of values for nullable columns: new ones, or existing ones of the same type.
  [[nodiscard]] ColumnWriter column_writer(const std::vector<Column>& columns) const;
  /// Applies the changes in order, and writes no data.
  [[nodiscard]] Table alter_schema(const std::vector<SchemaChange>& changes) const;
  /// The SQL types of a stream's columns, as `column_writer` and `alter_schema` take them.
  std::vector<Column> sql_columns(ArrowStream data) const;

  /// Stores a blob. Throws LimitError, and stores nothing, as soon as `source` has given more than `max_bytes`.
  [[nodiscard]] Blob write_blob(const std::string& media_type, std::uint64_t max_bytes, const ByteSource& source) const;
  /// Checks that the lake has the blob, without reading it, and returns it.
  Blob stat_blob(const Blob& blob) const;
  BlobStream read_blob(const Blob& blob, std::optional<ByteRange> range = {}) const;

  /// Compacts and clusters the branch's latest version in the background. Returns nothing if an earlier task for this
  /// table has yet to start.
  std::optional<MaintenanceTask> maintain() const;

 private:
  friend class Lake;

  std::shared_ptr<const State> state_;
};

struct EditResult : EditCounts {
  Table table;
};

/// Makes one draft out of any number of calls, each of which sees the earlier ones.
class Writer {
 public:
  struct State;

  explicit Writer(std::shared_ptr<State> state);

  void append(ArrowStream data);
  /// Updates rows. `data` has `_row_id` and the columns to set.
  void patch(ArrowStream data);
  void remove(const std::vector<std::uint64_t>& row_ids);
  [[nodiscard]] Table finish();

 private:
  std::shared_ptr<State> state_;
};

class ColumnWriter {
 public:
  struct State;

  explicit ColumnWriter(std::shared_ptr<State> state);

  /// Sets values in existing rows. `data` has `_row_id` and some of the writer's columns.
  void write(ArrowStream data);
  [[nodiscard]] Table finish();

 private:
  std::shared_ptr<State> state_;
};

}  // namespace lakelet

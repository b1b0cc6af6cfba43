// A table's key index. Each live row has one entry of weight 1, whose key is the row's key followed by its id.
// Removing a row adds the same entry with weight -1, so changes to different rows apply in any order.
#pragma once

#include "index/sorter.h"
#include "table/table_version.h"

namespace lakelet {

/// Gathers one change's entries.
class KeyWriter {
 public:
  KeyWriter(Workspace& workspace, SchemaPtr schema) : schema_(std::move(schema)), sorter_(workspace, MergeRule::sum) {}

  /// `rows` has `fields`, which include those of the key, then the row ids.
  void add(DataChunk& rows, const Fields& fields, Weight weight);
  /// Null if no key changed.
  RunPtr finish() { return sorter_.write_run(KeyEnding::row_id, 1); }

 private:
  SchemaPtr schema_;
  Sorter sorter_;
};

/// An encoded primary key, as "id = 7".
std::string describe_key(const Schema& schema, ByteView key);

/// A primary key that `added` inserts and that more than one row of `table` has, described. `table` includes `added`.
std::optional<std::string> find_duplicate_key(Workspace& workspace, const TableVersion& table, const RunPtr& added);

/// The same for runs that only insert, and that `table` does not include. It reads them in one pass.
std::optional<std::string> find_taken_key(Workspace& workspace, const TableVersion& table, const Index& added);
[[noreturn]] void throw_duplicate_key(const std::string& key, const std::string& table_name);

/// Finds the rows of a view by their value.
class RowFinder {
 public:
  RowFinder(Workspace& workspace, const TableVersion& table) : cursor_(workspace, table.keys, MergeRule::sum) {}

  /// Starts on the copies of an encoded row.
  void find(ByteView row);
  /// The id of another copy.
  std::optional<RowId> next();

 private:
  IndexCursor cursor_;
};

}  // namespace lakelet

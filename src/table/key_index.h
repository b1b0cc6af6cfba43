// A table's key index. Each live row has one entry of weight 1, whose key is the row's key followed by its id.
// Removing a row adds the same entry with weight -1, so changes to different rows apply in any order.
#pragma once

#include "index/sorter.h"
#include "table/table_version.h"

namespace lakelet {

/// Gathers the entries that one change adds to the key index.
class KeyWriter {
 public:
  KeyWriter(Workspace& workspace, SchemaPtr schema) : schema_(std::move(schema)), sorter_(workspace, MergeRule::sum) {}

  /// `rows` has `fields`, which include those of the key, then the row ids.
  void add(DataChunk& rows, const Fields& fields, Weight weight);
  /// Returns the new run, or null if no key changed.
  RunPtr finish() { return sorter_.write_run(KeyEnding::row_id, 1, schema_->unique_key().size() > 1); }

 private:
  SchemaPtr schema_;
  Sorter sorter_;
};

/// Describes an encoded primary key for a message, as "id = 7".
std::string describe_key(const Schema& schema, ByteView key);

/// Finds a key that `added` inserts and that several entries of `index` have. `index` includes `added`. `key_of` gives
/// an entry's probe key, or nothing if any number of entries may share that.
std::optional<Bytes> find_repeated_key(Workspace& workspace, const Index& index, const RunPtr& added,
                                       const std::function<std::optional<ByteView>(ByteView entry)>& key_of);

/// Describes a primary key that `added` inserts and that several rows of `table` have. `table` includes `added`.
std::optional<std::string> find_duplicate_key(Workspace& workspace, const TableVersion& table, const RunPtr& added);

/// Like `find_duplicate_key`, for runs that only insert and that `table` does not include. It reads them in one pass.
std::optional<std::string> find_taken_key(Workspace& workspace, const TableVersion& table, const Index& added);
[[noreturn]] void throw_duplicate_key(const std::string& key, const std::string& table_name);

}  // namespace lakelet

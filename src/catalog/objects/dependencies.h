// What plain views, macros and materialized views use of each other and of tables, found without binding any of them.
#pragma once

#include "catalog/sql_object.h"
#include "catalog/writes.h"

namespace lakelet {

/// The keys under which DuckDB looks for a name, up to the one that the snapshot has. `key` is that of the name as
/// it was written, and `schema` that of the plain view in which it stands.
std::vector<std::string> keys_tried(const Snapshot& snapshot, const std::string& key, bool is_qualified,
                                    const std::string& schema);

/// The keys that are tried for `named` and for the macros that it calls, however deep. It stops at plain views.
ObjectKeys keys_named_by(const Snapshot& snapshot, const NamedInSql& named);

/// Who uses what in one snapshot. It takes as long to make as there are objects and views.
class Users {
 public:
  explicit Users(const Snapshot& snapshot);

  /// The keys of the plain views, macros and materialized views that use `key`, directly or through macros.
  ObjectKeys of(const std::string& key) const;
  /// `keys`, and all whose meaning may change with theirs. That ends at materialized views, which keep their columns.
  ObjectKeys affected_by(const ObjectKeys& keys) const;

 private:
  const Snapshot& snapshot_;
  std::unordered_map<std::string, std::vector<std::string>> by_lower_key_;
  /// Those that name tables in text, as with query(), and so may use anything.
  std::vector<std::string> of_anything_;
};

/// Returns a cycle that one of `keys` leads into, with its first key again at the end. It is empty if there is none.
std::vector<std::string> find_cycle(const Snapshot& snapshot, const ObjectKeys& keys);

/// The keys of the objects and relations that were created, dropped, or given other columns or another meaning.
/// Comments and changes of rows do not count.
ObjectKeys redefined_by(const Writes& writes, const Snapshot& base);
ObjectKeys redefined_between(const Snapshot& earlier, const Snapshot& later);

/// The keys of the macros and types that a table's defaults use.
ObjectKeys keys_in_defaults(const Snapshot& snapshot, const Schema& schema);

}  // namespace lakelet

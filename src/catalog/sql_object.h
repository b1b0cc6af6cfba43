// What a lake stores of SQL that has no rows: plain views, macros, types and comments.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

/// Each kind has names of its own, except that plain views share theirs with relations.
enum class ObjectKind : std::uint8_t { plain_view, macro, table_macro, type };

/// The key of an object among a snapshot's, such as "macro cents". `name` is canonical.
std::string object_key(ObjectKind kind, const std::string& name);

/// What a piece of SQL names directly, found without binding it. All names are canonical.
struct NamedInSql {
  /// Tables, sources and both kinds of view.
  std::set<std::string, NameOrder> relations{};

  bool operator==(const NamedInSql&) const = default;
};

struct SqlObject {
  ObjectKind kind = ObjectKind::plain_view;
  std::string name;
  /// For a plain view, its SELECT as it was written.
  std::string sql;
  /// Stays the same when only comments, spacing or the letter case of keywords change. It is never 0.
  Checksum meaning = 0;
  NamedInSql named{};
  /// Whether a project made it, and so drops it when its file is gone.
  bool from_project = false;

  std::string key() const { return object_key(kind, name); }
};

using ObjectPtr = std::shared_ptr<const SqlObject>;

/// Returns null if there is no such object.
inline ObjectPtr find_object(const Snapshot& snapshot, ObjectKind kind, const std::string& name) {
  return find_record(snapshot.records.objects, object_key(kind, name));
}

/// The plain views among `uses`.
std::vector<std::string> plain_views_in(const ObjectUses& uses);

/// Describes one of `uses` that the snapshot has in another form, as in "the macro cents changed".
std::optional<std::string> find_changed_use(const Snapshot& snapshot, const ObjectUses& uses);

}  // namespace lakelet

// What a lake stores of SQL that has no rows: plain views, macros, types and comments.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

/// Each kind has names of its own, except that plain views share theirs with relations.
enum class ObjectKind : std::uint8_t { plain_view, macro, table_macro, type, comment };

/// The key of an object among a snapshot's, such as "macro cents". `name` is canonical.
std::string object_key(ObjectKind kind, const std::string& name);
/// A relation has the key that a plain view of its name would have, since SQL names both alike.
inline std::string relation_key(const std::string& name) { return object_key(ObjectKind::plain_view, name); }
/// Returns the kind and the name. Throws std::invalid_argument if `key` is not a key.
std::pair<ObjectKind, std::string> split_key(const std::string& key);

using ObjectKeys = NameSet;

/// What a piece of SQL names directly, found without binding it. All names are canonical. What it reads AT a version
/// is left out, since nothing can change that.
struct NamedInSql {
  /// Tables, sources and both kinds of view. A name without a schema is taken to be in main.
  NameSet relations{};
  /// The keys of the relations, functions and types that it names with a schema, and without. Most are built in.
  ObjectKeys qualified{};
  ObjectKeys unqualified{};
  /// The schema in which `unqualified` is looked for before main. It is that of a plain view.
  std::string schema = default_schema;
  /// Whether it has an AT or a call of table_changes.
  bool reads_history = false;

  void add(const std::string& key, bool is_qualified);
  bool operator==(const NamedInSql&) const = default;
};

struct SqlObject {
  ObjectKind kind = ObjectKind::plain_view;
  std::string name;
  /// A plain view's SELECT as it was written, a macro's definition from its parameters on, or a comment's text.
  std::string sql;
  /// Stays the same when only comments, spacing or the letter case of keywords change. It is never 0.
  Checksum meaning = 0;
  NamedInSql named{};
  /// Whether a project made it, and so drops it when its file is gone.
  bool from_project = false;
  /// The names that a plain view gives to the first columns of its query.
  std::vector<std::string> column_names{};
  /// What a type stands for.
  LogicalType type{};
  /// The commit that stores the object sets its origin, unless it `keeps_origin`, as it does in a merge.
  Origin origin{};
  bool keeps_origin = false;
  /// The line of its file on which `sql` starts. It is not stored.
  std::size_t first_line = 1;

  std::string key() const { return object_key(kind, name); }
  /// Whether the two were written alike, wherever they come from.
  bool has_text_of(const SqlObject& other) const;
};

using ObjectPtr = std::shared_ptr<const SqlObject>;

/// Returns null if there is no such object.
inline ObjectPtr find_object(const Snapshot& snapshot, ObjectKind kind, const std::string& name) {
  return snapshot.records.objects.empty() ? nullptr : find_record(snapshot.records.objects, object_key(kind, name));
}

/// Whether the snapshot has an object or a relation with that key.
bool has_key(const Snapshot& snapshot, const std::string& key);
/// What messages call the thing with that key, such as "the macro cents", "the table orders" or a check's label.
std::string describe_key(const Snapshot& snapshot, const std::string& key);

/// The plain views among `uses`.
std::vector<std::string> plain_views_in(const ObjectUses& uses);

/// Describes one of `uses` that the snapshot has in another form, as in "the macro cents changed".
std::optional<std::string> find_changed_use(const Snapshot& snapshot, const ObjectUses& uses);

}  // namespace lakelet

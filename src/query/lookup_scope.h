// The one way to alter, or to learn, what a connection's SQL finds under a table's name. DuckDB passes its catalog
// nothing but the connection, so the catalog asks that connection's innermost scope.
#pragma once

#include <set>

#include "catalog/snapshot.h"
#include "columnar/buffered_rows.h"

namespace lakelet {

class Connection;

using PrivateTables = std::map<std::string, BufferedRows, NameOrder>;

struct LookupOverrides {
  /// Tables that hide the lake's tables of the same names.
  PrivateTables private_tables{};
  /// Chooses the version of a relation that SQL sees, or null to hide it. The result must outlive the statement.
  std::function<const Relation*(const Relation&)> version_to_read{};
  /// The row counts that the optimizer is given instead of the true ones, by table name.
  std::map<std::string, std::uint64_t, NameOrder> assumed_rows{};
};

/// Applies its overrides for as long as it lives. Scopes nest, and the overrides of the outer ones still apply.
class LookupScope {
 public:
  explicit LookupScope(Connection& connection, LookupOverrides overrides = {});
  LookupScope(const LookupScope&) = delete;
  LookupScope& operator=(const LookupScope&) = delete;
  ~LookupScope() { innermost_ = outer_; }

  /// The names that SQL has asked the lake for since this scope began, whether or not they were found.
  const NameSet& requested_names() const { return requested_names_; }
  /// The keys of the plain views, macros and types that it has asked for, likewise.
  const NameSet& requested_objects() const { return requested_objects_; }
  /// The lake's plain views, macros and types that SQL has used since then.
  const ObjectUses& uses() const { return uses_; }

  /// Whether this scope or an outer one has any overrides.
  bool overrides_anything() const;

  // The catalog calls these.
  void note_request(const std::string& name) const;
  void note_object_request(const std::string& key) const;
  void note_use(const std::string& key, Checksum meaning) const;
  /// Null if no private table has that name.
  const PrivateTables::value_type* find_private_table(const std::string& name) const;
  const Relation* version_to_read(const Relation& relation) const;
  std::uint64_t estimated_rows(const Relation& relation) const;

 private:
  LookupOverrides overrides_;
  const LookupScope*& innermost_;
  const LookupScope* outer_;
  mutable NameSet requested_names_;
  mutable NameSet requested_objects_;
  mutable ObjectUses uses_;
};

}  // namespace lakelet

#include "query/lookup_scope.h"

#include "query/connection.h"

namespace lakelet {

LookupScope::LookupScope(Connection& connection, LookupOverrides overrides)
    : overrides_(std::move(overrides)), innermost_(connection.lookups_), outer_(std::exchange(innermost_, this)) {}

bool LookupScope::overrides_anything() const {
  return !overrides_.private_tables.empty() || overrides_.version_to_read || !overrides_.assumed_rows.empty() ||
         (outer_ != nullptr && outer_->overrides_anything());
}

void LookupScope::note_request(const std::string& name) const {
  for (const LookupScope* scope = this; scope != nullptr; scope = scope->outer_) scope->requested_names_.insert(name);
}

void LookupScope::note_object_request(const std::string& key) const {
  for (const LookupScope* scope = this; scope != nullptr; scope = scope->outer_) scope->requested_objects_.insert(key);
}

void LookupScope::note_use(const std::string& key, Checksum meaning) const {
  for (const LookupScope* scope = this; scope != nullptr; scope = scope->outer_) scope->uses_.emplace(key, meaning);
}

const PrivateTables::value_type* LookupScope::find_private_table(const std::string& name) const {
  if (const auto own = overrides_.private_tables.find(name); own != overrides_.private_tables.end()) return &*own;
  return outer_ != nullptr ? outer_->find_private_table(name) : nullptr;
}

const Relation* LookupScope::version_to_read(const Relation& relation) const {
  if (overrides_.version_to_read) return overrides_.version_to_read(relation);
  return outer_ != nullptr ? outer_->version_to_read(relation) : &relation;
}

std::uint64_t LookupScope::estimated_rows(const Relation& relation) const {
  if (overrides_.assumed_rows.contains(relation.name)) return overrides_.assumed_rows.at(relation.name);
  return outer_ != nullptr ? outer_->estimated_rows(relation) : relation.table->row_count;
}

}  // namespace lakelet

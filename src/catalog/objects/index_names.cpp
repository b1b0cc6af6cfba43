#include "catalog/objects/index_names.h"

namespace lakelet {

std::vector<NamedIndex> named_indexes(const Snapshot& snapshot, const std::string& schema) {
  std::vector<NamedIndex> found;
  for (const auto& [name, relation] : snapshot.relations) {
    for (const IndexDefinition& index : relation.table->schema->indexes) {
      if (!index.name.empty() && StringUtil::CIEquals(QualifiedName::parse(name).schema, schema))
        found.push_back({&relation, &index});
    }
  }
  return found;
}

std::optional<NamedIndex> find_index(const Snapshot& snapshot, const QualifiedName& name) {
  for (const NamedIndex& named : named_indexes(snapshot, name.schema)) {
    if (StringUtil::CIEquals(named.index->name, name.table)) return named;
  }
  return std::nullopt;
}

std::optional<std::string> find_repeated_index_name(const Writes& writes, const Snapshot& head) {
  for (const auto& [name, write] : writes.relations) {
    const bool may_bring_names = write.exclusive || std::ranges::any_of(write.changes, &Change::may_alter);
    const Relation* own = may_bring_names ? writes.own.find(name) : nullptr;
    if (own == nullptr || own->table->schema->indexes.empty()) continue;
    for (const auto& [table, index] : named_indexes(head, QualifiedName::parse(name).schema)) {
      const Relation* other = writes.relations.contains(table->name) ? writes.own.find(table->name) : table;
      const auto has_the_name = [&wanted = index->name](const Relation* relation) {
        return std::ranges::any_of(relation->table->schema->indexes, [&](const IndexDefinition& declared) {
          return StringUtil::CIEquals(declared.name, wanted);
        });
      };
      if (other != nullptr && other != own && has_the_name(own) && has_the_name(other))
        return fmt::format("{} and {} both have an index named {}", own->name, other->name, index->name);
    }
  }
  return std::nullopt;
}

}  // namespace lakelet

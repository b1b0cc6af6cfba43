// An index is stored in its table's schema, but its name belongs to the SQL schema, as DROP INDEX needs.
#pragma once

#include "catalog/writes.h"

namespace lakelet {

struct NamedIndex {
  const Relation* table = nullptr;
  const IndexDefinition* index = nullptr;
};

/// Lists the indexes that have a name, of the tables in that SQL schema.
std::vector<NamedIndex> named_indexes(const Snapshot& snapshot, const std::string& schema);
std::optional<NamedIndex> find_index(const Snapshot& snapshot, const QualifiedName& name);

/// Describes a name that two indexes would have once `writes` follow `head`, as in "a and b both have an index named
/// i".
std::optional<std::string> find_repeated_index_name(const Writes& writes, const Snapshot& head);

}  // namespace lakelet

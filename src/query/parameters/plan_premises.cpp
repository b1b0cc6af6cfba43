#include "query/parameters/plan_premises.h"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_data.hpp>

#include "query/session.h"

namespace lakelet {
namespace {

/// It changes with each definition of a TEMP object, and one that is not committed has a number of its own.
idx_t temporary_version(ClientContext& context) {
  return duckdb::ClientData::Get(context).temporary_objects->GetCatalog().GetCatalogVersion(context).GetIndex();
}

/// The sizes decide only the order of joins, which does not matter among small tables.
bool are_similar_sizes(std::uint64_t rows, std::uint64_t other_rows) {
  constexpr std::uint64_t few_rows = 1000;
  return std::max(rows, other_rows) <= 2 * std::max(std::min(rows, other_rows), few_rows);
}

}  // namespace

PlanPremises::PlanPremises(Connection& connection)
    : time_zone_(connection.time_zone()),
      temporary_version_(temporary_version(connection.context())),
      schemas_(connection.session().snapshot().schemas) {
  const Snapshot& snapshot = connection.session().snapshot();
  for (const std::string& key : connection.lookups().requested_objects())
    objects_[key] = find_record(snapshot.records.objects, key);
  for (const std::string& name : connection.lookups().requested_names()) {
    const Relation* relation = snapshot.find(name);
    tables_.push_back(relation != nullptr ? NamedTable{name, relation->table->schema, relation->table->row_count}
                                          : NamedTable{name, nullptr, 0});
  }
}

bool PlanPremises::hold_for(Connection& connection) const {
  const Snapshot& snapshot = connection.session().snapshot();
  const auto is_same_table = [&](const NamedTable& then) {
    const Relation* now = snapshot.find(then.name);
    if (now == nullptr || !then.schema) return now == nullptr && !then.schema;
    return now->table->schema == then.schema && are_similar_sizes(now->table->row_count, then.rows);
  };
  const auto is_same_object = [&](const auto& then) {
    return find_record(snapshot.records.objects, then.first) == then.second;
  };
  if (!std::ranges::all_of(tables_, is_same_table) || !std::ranges::all_of(objects_, is_same_object) ||
      schemas_ != snapshot.schemas || time_zone_ != connection.time_zone() ||
      temporary_version_ != temporary_version(connection.context())) {
    return false;
  }
  for (const NamedTable& table : tables_) connection.lookups().note_request(table.name);
  return true;
}

}  // namespace lakelet

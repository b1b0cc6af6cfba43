#include "query/results/table_state.h"

#include "catalog/history.h"

namespace lakelet {

std::optional<std::string> Table::State::expiry() const {
  const Snapshot& start = draft ? *draft->base : *snapshot;
  const Relation* committed = start.find(relation.name);
  if (database->log().latest()->collected_before <= start.version || is_retained(database->log(), start))
    return std::nullopt;
  return fmt::format("version {} of {} has expired", committed->table->version, relation.name);
}

Table::Table(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Table make_table(DatabasePtr database, SnapshotPtr snapshot, const std::string& name, std::optional<DraftChain> draft) {
  const Relation& relation = snapshot->at(name);
  return Table(std::make_shared<const Table::State>(
      Table::State{std::move(database), std::move(snapshot), relation, std::move(draft)}));
}

Table describe_table(Session& session, const std::string& name) {
  const Relation& relation = session.snapshot().at(name);
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->schemas = session.snapshot().schemas;
  const TableVersion empty{.id = relation.table->id, .schema = relation.table->schema};
  snapshot->relations[relation.name] = {relation.name, std::make_shared<const TableVersion>(empty)};
  return make_table(session.shared_database(), snapshot, relation.name);
}

}  // namespace lakelet

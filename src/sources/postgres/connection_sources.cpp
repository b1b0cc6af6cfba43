#include "sources/postgres/connection_sources.h"

#include "query/attachments.h"

namespace lakelet {

std::optional<std::string> postgres_connection_of(const Source* source) {
  if (source == nullptr || source->kind != postgres::connector_kind) return std::nullopt;
  return source->settings.at("values").at("connection").get<std::string>();
}

DeclaredSources sources_of_connection(const Snapshot& snapshot, const std::string& connection,
                                      const DeclaredSources& declared) {
  DeclaredSources sources = declared;
  for (const auto& [name, relation] : snapshot.relations) {
    if (postgres_connection_of(relation.source.get())) sources.try_emplace(name, *relation.source);
  }
  std::erase_if(sources, [&](const auto& one) { return postgres_connection_of(&one.second) != connection; });
  return sources;
}

DeclaredSources sources_pulled_with(const Snapshot& snapshot, const std::string& name,
                                    const DeclaredSources& declared) {
  const Relation* stored = snapshot.find(name);
  const Source* source = declared.contains(name) ? &declared.at(name)
                         : stored != nullptr     ? stored->source.get()
                                                 : nullptr;
  const std::optional<std::string> connection = postgres_connection_of(source);
  return connection ? sources_of_connection(snapshot, *connection, declared) : DeclaredSources();
}

void note_postgres_secrets(Database& database, const postgres::ServerAddress& address) {
  if (address.has_secrets()) database.attachments().note_secrets(address.text(), address.with_secrets());
}

bool adopt_postgres_source(Database& database, const VersionedSource& connector) {
  const auto* source = dynamic_cast<const postgres::PostgresSource*>(&connector);
  if (source != nullptr) note_postgres_secrets(database, source->address());
  return source != nullptr;
}

std::shared_ptr<postgres::PostgresSource> remembered_postgres_source(const Source& source) {
  return std::static_pointer_cast<postgres::PostgresSource>(
      postgres::source_from_settings({source.kind, source.settings.at("values")}));
}

postgres::ServerAddress address_with_secrets(Database& database, const std::string& connection) {
  return postgres::ServerAddress(database.attachments().with_secrets(connection));
}

ReadingNote ReadingNote::of(const OutsidePosition& position) {
  const Json json = parse_json(position.note, "a source's position");
  return {json.at("table"), json.at("slot"), json.at("lake"), json.at("published"), json.at("shape")};
}

std::string ReadingNote::to_json() const {
  const Json json{{"table", table}, {"slot", slot}, {"lake", lake}, {"published", published}, {"shape", shape}};
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace lakelet

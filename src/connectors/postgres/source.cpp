#include "connectors/postgres/source.h"

#include "columnar/duckdb_errors.h"
#include "connectors/bare_connection.h"
#include "connectors/built_in.h"
#include "connectors/postgres/table_copy.h"

namespace lakelet {
namespace postgres {

PostgresSource::PostgresSource(ServerAddress address, WantedTable table)
    : address_(std::move(address)), table_(std::move(table)) {
  ServerTableName::parse(table_.name);
  if (table_.options.columns && table_.options.columns->empty())
    throw InvalidInputError("columns is empty", "list the columns to read, or leave it out to read all");
}

std::string PostgresSource::table_id() {
  Server server = connect_to_read(address_);
  return with_lakelet_errors([&] { return read_shapes(server, BareConnection().context(), {table_})[0].table_id; });
}

SourceBatch PostgresSource::changes(std::optional<OutsideVersion> since) {
  const OutsideVersion end = std::stoll(Server(address_).ask("SELECT pg_current_wal_insert_lsn() - '0/0'"));
  SourceBatch batch{.start = since, .end = end, .kind = BatchKind::snapshot_diff};
  if (since && *since >= end) return batch;
  batch.fallback = "only a lake follows the server's log";
  batch.snapshot = [address = address_, table = table_] {
    return with_lakelet_errors([&] {
      const auto duckdb = std::make_shared<BareConnection>();
      const auto server = std::make_shared<Server>(connect_to_read(address));
      const TableShape shape = read_shapes(*server, duckdb->context(), {table})[0];
      return stream_rows(duckdb, std::make_unique<TableCopy>(server, shape));
    });
  };
  return batch;
}

std::optional<ConnectorSettings> PostgresSource::settings() const {
  ConnectorSettings settings{connector_kind, {{"connection", address_.text()}, {"table", table_.name}}};
  if (table_.options.columns) settings.values["columns"] = Json(*table_.options.columns).dump();
  if (!table_.options.types.empty()) settings.values["types"] = Json(table_.options.types).dump();
  return settings;
}

std::shared_ptr<VersionedSource> source_from_settings(const ConnectorSettings& settings) {
  PostgresSourceOptions options;
  const auto& values = settings.values;
  if (values.contains("columns"))
    options.columns = parse_json(values.at("columns"), "columns").get<std::vector<std::string>>();
  if (values.contains("types")) options.types = parse_json(values.at("types"), "types");
  return postgres_source(required_setting(settings, "connection"), required_setting(settings, "table"), options);
}

}  // namespace postgres

std::shared_ptr<VersionedSource> postgres_source(const std::string& connection, const std::string& table,
                                                 const PostgresSourceOptions& options) {
  return std::make_shared<postgres::PostgresSource>(postgres::ServerAddress(connection),
                                                    postgres::WantedTable{table, options});
}

}  // namespace lakelet

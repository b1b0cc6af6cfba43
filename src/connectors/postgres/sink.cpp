#include "connectors/postgres/sink.h"

#include "columnar/duckdb_errors.h"
#include "connectors/bare_connection.h"
#include "connectors/built_in.h"
#include "connectors/postgres/sink_change.h"
#include "connectors/postgres/sink_values.h"
#include "connectors/postgres/source.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace postgres {
namespace {

class PostgresSink final : public Sink {
 public:
  PostgresSink(const ServerAddress& address, const std::string& table, std::vector<std::string> pk,
               const StoredSinkOptions& options)
      : Sink(options.name.value_or(ServerTableName::parse(table).table),
             {options.app_id, fmt::format("{} ({})", table, address.text()), options.reproducible}),
        address_(address),
        table_(table),
        table_name_(ServerTableName::parse(table).table),
        pk_(std::move(pk)),
        take_over_(options.take_over) {}

  bool keeps_retired() const override { return true; }

  std::optional<SinkWrite> write(const SinkChange& change) override {
    return with_lakelet_errors([&] { return write_in_transaction(change); });
  }

  std::optional<Contract> contract(std::optional<OutsideVersion> version) override {
    if (version) return Sink::contract(version);
    Server server = connect();
    std::optional<Contract> held = contract_of(SinkTable(server, table_));
    idle_.emplace(std::move(server));
    return held;
  }

  std::shared_ptr<VersionedSource> source() override {
    return std::make_shared<PostgresSource>(address_, WantedTable{table_});
  }

  std::optional<ConnectorSettings> settings() const override {
    ConnectorSettings settings{connector_kind, {{"connection", address_.text()}, {"table", table_}}};
    if (!pk_.empty()) settings.values["pk"] = Json(pk_).dump();
    if (take_over_) settings.values["take_over"] = "true";
    return settings;
  }

 private:
  /// A call that fails does not give the connection back, and so closing it rolls back.
  Server connect() {
    std::optional<Server> kept = std::exchange(idle_, std::nullopt);
    return kept && kept->is_reusable() ? std::move(*kept) : Server(address_);
  }

  /// A table with another key than the sink's counts as unwritten, so that the lake replaces it.
  std::optional<Contract> contract_of(const SinkTable& table) const {
    const auto is_same = [](const std::string& a, const std::string& b) { return StringUtil::CIEquals(a, b); };
    return std::ranges::equal(table.key(), pk_, is_same) ? table.contract() : std::nullopt;
  }

  /// Spells the key as the view does.
  std::vector<std::string> key_among(const Fields& columns) const {
    const Schema view{columns};
    std::vector<std::string> key;
    key.reserve(pk_.size());
    for (const std::string& column : pk_) key.push_back(view.named(column, "the sink's view").name);
    return key;
  }

  void check_owner(const SinkTable& table, const std::string& writer) const {
    if (take_over_ || !table.exists() || (table.contract() && table.contract()->app_id == writer)) return;
    const std::string owner = table.contract() ? table.contract()->app_id : "something else";
    throw InvalidInputError(fmt::format("{} was written by {}, not by {}", table_, owner, writer),
                            "choose another table, or set take_over to replace its rows and columns");
  }

  std::optional<SinkWrite> write_in_transaction(const SinkChange& change) {
    if (!duckdb_) duckdb_.emplace();
    ClientContext& context = duckdb_->context();
    const Fields columns = parse_columns(context, change.columns);
    for (const Field& column : columns) check_server_name(column.name);
    const std::vector<std::string> key = key_among(columns);

    Server server = connect();
    server.run("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL extra_float_digits = 3; SET LOCAL jit = off");
    // The table may not exist yet, so writers take turns by its name.
    server.run("SELECT pg_advisory_xact_lock(hashtextextended('lakelet sink ' || lower($1), 0))", {table_name_});
    SinkTable table(server, table_);
    check_owner(table, change.contract.app_id);
    if (contract_of(table) != change.expected) {
      throw ConcurrentWriteError(fmt::format("another writer has changed {}", table_),
                                 "refresh again, which skips or catches up");
    }
    if (change.replace || !change.expected) {
      table.clear(columns, key);
      copy_into(server, context, table.name(), columns, change.table, table.advice());
      table.index(columns, key);
    } else if (!apply_sink_change(server, context, table, columns, change)) {
      throw InvalidInputError(
          fmt::format("something else has changed rows of {}", table_),
          fmt::format(
              "drop the table, and the next refresh writes it anew; or to keep the table, set take_over and run: {}",
              table.command_to_disown()));
    }
    table.store(change.contract);
    server.run("COMMIT");
    idle_.emplace(std::move(server));
    return std::nullopt;
  }

  ServerAddress address_;
  /// The table as the user has spelled it, and without its schema.
  std::string table_;
  std::string table_name_;
  std::vector<std::string> pk_;
  bool take_over_;
  std::optional<BareConnection> duckdb_;
  /// A new connection would cost as much as a small change.
  std::optional<Server> idle_;
};

}  // namespace

std::shared_ptr<Sink> sink_from_settings(const ConnectorSettings& settings, const StoredSinkOptions& options) {
  std::vector<std::string> pk;
  if (settings.values.contains("pk")) pk = parse_json(settings.values.at("pk"), "pk");
  return postgres_sink(required_setting(settings, "connection"), required_setting(settings, "table"), pk, options);
}

}  // namespace postgres

std::shared_ptr<Sink> postgres_sink(const std::string& connection, const std::string& table,
                                    const std::vector<std::string>& pk, const StoredSinkOptions& options) {
  return std::make_shared<postgres::PostgresSink>(postgres::ServerAddress(connection), table, pk, options);
}

}  // namespace lakelet

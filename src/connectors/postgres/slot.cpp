#include "connectors/postgres/slot.h"

#include "base/checksum.h"
#include "connectors/postgres/table_copy.h"
#include "lakelet/error.h"

namespace lakelet::postgres {
namespace {

// to_jsonb reaches the columns that older servers lack.
constexpr const char* slot_query = R"(
  SELECT json_build_object(
    'slot', (SELECT json_build_object(
               'confirmed', confirmed_flush_lsn - '0/0', 'held', greatest(pg_current_wal_lsn() - restart_lsn, 0),
               'is_active', active,
               'is_lost', wal_status IS NOT DISTINCT FROM 'lost' OR confirmed_flush_lsn IS NULL OR
                          to_jsonb(s)->>'invalidation_reason' IS NOT NULL)
             FROM pg_replication_slots s WHERE slot_name = $1),
    'publication', (SELECT json_build_object(
               'ledger', coalesce(obj_description(p.oid, 'pg_publication'), ''),
               'is_whole', pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot AND
                           coalesce(to_jsonb(p)->>'pubgencols', 's') = 's',
               'tables', ARRAY(
                 SELECT json_build_array(prrelid::int8, CASE
                   WHEN coalesce(to_jsonb(r)->>'prqual', to_jsonb(r)->>'prattrs') IS NULL
                   THEN concat(r.oid, '@', p.xmin) ELSE '' END)
                 FROM pg_publication_rel r WHERE prpubid = p.oid))
             FROM pg_publication p WHERE pubname = $1)))";

std::optional<SlotLedger> parse_ledger(const std::string& comment) {
  try {
    const Json json = parse_json_or_null(comment);
    return SlotLedger{json.at("confirmed"), json.at("tables")};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

Slot::Slot(ServerAddress address, std::string lake_address)
    : address_(std::move(address)), lake_address_(std::move(lake_address)), server_(connect_to_read(address_)) {
  constexpr const char* facts_query = R"(
    SELECT current_setting('wal_level'), pg_is_in_recovery(), oid,
           has_function_privilege(to_regprocedure('pg_log_standby_snapshot()'), 'EXECUTE')
    FROM pg_database WHERE datname = current_database())";
  const std::vector<std::string> facts = server_.run(facts_query).rows.at(0);
  may_mark_restart_points_ = facts[3] == "t";
  if (facts[1] == "t") throw InvalidInputError("the server is a standby", "connect to the primary");
  if (facts[0] != "logical") {
    throw InvalidInputError(
        fmt::format("the server's wal_level is {}, so its log does not say which rows change", facts[0]),
        "as a superuser, run: ALTER SYSTEM SET wal_level = logical; then restart the server");
  }
  // All the databases of a server share the names of its slots.
  name_ = fmt::format("lakelet_{:016x}", checksum(fmt::format("{}\n{}\n{}", lake_address_, address_.text(), facts[2])));
}

SlotState Slot::inspect() {
  const Json found = parse_json(server_.ask(slot_query, {name_}), "the server's catalog");
  const Json& slot = found.at("slot");
  const Json& publication = found.at("publication");
  SlotState state{.has_publication = !publication.is_null()};
  std::optional<SlotLedger> ledger;
  if (state.has_publication) {
    state.publishes_all = publication.at("is_whole");
    state.published = publication.at("tables");
    ledger = parse_ledger(publication.at("ledger"));
    state.ledger = ledger.value_or(SlotLedger());
  }
  if (!slot.is_null()) {
    state.held_bytes = slot.at("held");
    state.is_being_read = slot.at("is_active");
  }
  if (slot.is_null()) {
    state.fault = "its replication slot is gone";
  } else if (slot.at("is_lost")) {
    state.fault = "the server has given up the log that its replication slot held";
  } else if (!ledger || !state.publishes_all) {
    state.fault = "its publication was dropped or altered";
  } else if (slot.at("confirmed") > ledger->confirmed) {
    state.fault = "something else has moved its replication slot";
  }
  return state;
}

Server Slot::connect_for_replication() {
  try {
    return connect_to_read(address_, Server::Protocol::replication);
  } catch (const StorageError& error) {
    const std::vector<std::string> facts = server_
                                               .run(R"(
      SELECT rolreplication OR rolsuper, current_setting('max_wal_senders')::int,
             (SELECT count(*) FROM pg_stat_replication)
      FROM pg_roles WHERE rolname = current_user)")
                                               .rows.at(0);
    if (facts[0] != "t") {
      throw InvalidInputError(error.what(),
                              fmt::format("as a superuser, run: ALTER ROLE {} REPLICATION", server_.role()));
    }
    if (std::stoi(facts[2]) < std::stoi(facts[1])) throw;
    throw InvalidInputError(
        error.what(), fmt::format("as a superuser, run: ALTER SYSTEM SET max_wal_senders = {}; then restart the server",
                                  std::stoi(facts[1]) + 10));
  }
}

std::optional<LogStream> Slot::open_stream(Lsn start) {
  LogStream stream(connect_for_replication(), name_, start);
  const std::string is_behind =
      server_.ask("SELECT confirmed_flush_lsn - '0/0' <= $2 FROM pg_replication_slots WHERE slot_name = $1",
                  {name_, std::to_string(start)});
  if (is_behind != "t") return std::nullopt;
  return stream;
}

void Slot::mark_restart_point() {
  if (may_mark_restart_points_) server_.run("SELECT pg_log_standby_snapshot()");
}

SlotSnapshot Slot::take_plain_snapshot() {
  SlotSnapshot snapshot{std::make_shared<Server>(connect_to_read(address_))};
  begin_snapshot(*snapshot.reader);
  snapshot.place = std::stoll(snapshot.reader->ask("SELECT pg_current_wal_insert_lsn() - '0/0'"));
  return snapshot;
}

void Slot::lock(const std::function<void()>& on_waiting) {
  const std::string key = std::to_string(static_cast<std::int64_t>(checksum(name_)));
  const auto try_lock = [&] { return server_.ask("SELECT pg_try_advisory_lock($1)", {key}) == "t"; };
  if (try_lock()) return;
  on_waiting();
  if (retry_for(std::chrono::minutes(2), try_lock)) return;
  throw LakeletError(fmt::format("another run of this lake is still reading from the slot {}", name_),
                     "let it end, and try again");
}

void Slot::publish(const std::vector<TableShape>& tables) {
  // A role that cannot replicate learns that before it is told to get other privileges.
  connect_for_replication();
  SlotState state = inspect();
  const std::string settings =
      fmt::format("(publish = 'insert, update, delete, truncate', publish_via_partition_root = false{})",
                  server_.version() >= 180000 ? ", publish_generated_columns = stored" : "");
  const std::string making = fmt::format("CREATE PUBLICATION {} WITH {}", name_, settings);
  const std::string handing_over = fmt::format("ALTER PUBLICATION {} OWNER TO {}", name_, server_.role());
  if (!state.has_publication) {
    server_.run(making, {},
                {{sql_state::no_privilege,
                  fmt::format("run: GRANT CREATE ON DATABASE {} TO {}", server_.database(), server_.role())}});
  } else if (!state.publishes_all) {
    server_.run(fmt::format("ALTER PUBLICATION {} SET {}", name_, settings), {},
                {{sql_state::no_privilege, "as a superuser, run: " + handing_over}});
  }
  for (const TableShape& table : tables) {
    if (!state.mark_of(table.id).empty()) continue;
    if (state.published.contains(table.id)) unpublish({table.id});
    const std::string adding = fmt::format("ALTER PUBLICATION {} ADD TABLE ONLY {}", name_, table.name);
    server_.run(adding, {},
                {{sql_state::no_privilege,
                  fmt::format("run: GRANT {} TO {}; or have a superuser publish the table with: {}{}; {}", table.owner,
                              server_.role(), state.has_publication ? "" : making + "; ", adding, handing_over)}});
    state.published[table.id] = "just now";
  }
}

SlotSnapshot Slot::export_snapshot(const std::string& slot, bool is_temporary) {
  Server exporter = connect_for_replication();
  const int most_slots = std::stoi(server_.ask("SHOW max_replication_slots"));
  const std::string more_slots =
      fmt::format("run: ALTER SYSTEM SET max_replication_slots = {}; then restart the server", most_slots + 10);
  if (most_slots == 0)
    throw InvalidInputError("the server allows no replication slot", "as a superuser, " + more_slots);
  const std::string creation = fmt::format("CREATE_REPLICATION_SLOT {} {} LOGICAL pgoutput EXPORT_SNAPSHOT", slot,
                                           is_temporary ? "TEMPORARY" : "");
  const Advice advice{{sql_state::limit_reached,
                       "drop an unused one of pg_replication_slots with pg_drop_replication_slot; or " + more_slots}};
  // This waits for the transactions that are writing now to end.
  const std::vector<std::string> made = exporter.run(creation, {}, advice).rows.at(0);
  SlotSnapshot snapshot{std::make_shared<Server>(connect_to_read(address_)),
                        std::stoll(server_.ask("SELECT $1::pg_lsn - '0/0'", {made.at(1)}))};
  begin_snapshot(*snapshot.reader, made.at(2));
  if (is_temporary) exporter.run("DROP_REPLICATION_SLOT " + slot);
  return snapshot;
}

SlotSnapshot Slot::create() {
  // The log goes with the old slot, so no table can go on from its place. That includes one which this run was to
  // remove, and which is still in the lake if the run fails.
  SlotLedger ledger{.tables = inspect().ledger.tables};
  for (auto& [table, place] : ledger.tables) place = std::numeric_limits<Lsn>::max();
  write_ledger(ledger);
  drop_slot();
  return export_snapshot(name_, /*is_temporary=*/false);
}

SlotSnapshot Slot::take_exact_snapshot() {
  return export_snapshot(fmt::format("{}_{}", name_, server_.ask("SELECT pg_backend_pid()")), /*is_temporary=*/true);
}

void Slot::write_ledger(const SlotLedger& ledger) {
  const Json json{{"lake", lake_address_}, {"confirmed", ledger.confirmed}, {"tables", ledger.tables}};
  const std::string text = json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  server_.run(fmt::format("COMMENT ON PUBLICATION {} IS {}", name_, server_.quote_text(text)), {},
              {{sql_state::no_privilege,
                fmt::format("as a superuser, run: ALTER PUBLICATION {} OWNER TO {}", name_, server_.role())}});
}

void Slot::confirm(const SlotLedger& ledger) {
  write_ledger(ledger);
  LogStream(connect_for_replication(), name_, ledger.confirmed).confirm(ledger.confirmed);
}

void Slot::unpublish(const std::set<ObjectId>& tables) {
  if (tables.empty()) return;
  const std::string names = server_.ask(R"(
    SELECT string_agg('ONLY ' || prrelid::regclass, ', ')
    FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
    WHERE pubname = $1 AND prrelid = ANY($2::oid[]))",
                                        {name_, fmt::format("{{{}}}", fmt::join(tables, ","))});
  if (!names.empty()) server_.run(fmt::format("ALTER PUBLICATION {} DROP TABLE {}", name_, names));
}

void Slot::drop_slot() {
  server_.run_when_slot_is_free(
      "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1", {name_});
}

void Slot::drop_publication() { server_.run("DROP PUBLICATION IF EXISTS " + name_); }

std::string commands_to_drop(const std::string& slot) {
  return fmt::format("SELECT pg_drop_replication_slot('{0}'); DROP PUBLICATION {0}", slot);
}

}  // namespace lakelet::postgres

// Scans of a table and of its changes, and their splits.
#include <cstdlib>

#include "api/opening.h"
#include "api/rows.h"
#include "base/concurrency/call_scope.h"
#include "catalog/history.h"
#include "columnar/row_source.h"
#include "editing/filters.h"
#include "query/catalog/lake_table.h"
#include "query/change_rows.h"
#include "query/row_expressions.h"
#include "table/change_plan.h"

namespace lakelet {
namespace {

using TableState = std::shared_ptr<const Table::State>;

/// A scan whose arguments have been checked.
struct Request {
  TableState table;
  /// Set for a scan of changes.
  TableState since;
  Fields columns;
  std::optional<std::string> filter;
  idx_t threads = SIZE_MAX;
  bool verifies = true;
  /// What the filter calls the table, if that is not its name.
  std::string alias{};

  std::string sql() const {
    std::vector<std::string> names;
    for (const Field& field : columns) names.push_back(quote_identifier(field.name));
    return fmt::format("SELECT {} {}", fmt::join(names, ", "), from_where(table->relation, filter, alias));
  }
};

bool verifies_by_default() {
  const char* variable = std::getenv("LAKELET_VERIFY_CHECKSUMS");
  const std::string word = duckdb::StringUtil::Lower(variable != nullptr ? variable : "");
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  if (word.empty() || word == "1" || word == "true" || word == "yes" || word == "on") return true;
  throw InvalidInputError(fmt::format("LAKELET_VERIFY_CHECKSUMS is {:?}", word), "set it to 1 or 0");
}

Fields select_fields(const Relation& relation, const ColumnNames& names, bool row_ids) {
  const Schema& schema = *relation.table->schema;
  Fields fields = names ? Fields() : schema.visible_fields();
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    fields.push_back(duckdb::StringUtil::CIEquals(name, row_id_field().name) ? row_id_field()
                                                                             : schema.named(name, relation.name));
  }
  if (row_ids && !contains(ids_of(fields), row_id_field().id)) fields.push_back(row_id_field());
  if (fields.empty()) throw InvalidInputError("a scan needs at least one column", "to count rows, use row_count()");
  return fields;
}

[[noreturn]] void throw_no_ancestor(const Table::State& table) {
  throw InvalidInputError(fmt::format("since is not an ancestor of this version of {}", table.relation.name),
                          "give an earlier version of the same table, or a draft that led to this one");
}

TableHistory history_of(const Table::State& table, const Table::State& since) {
  const TablePtr& later = table.relation.table;
  if (since.relation.table->id != later->id || (!table.is_committed() && !table.draft)) throw_no_ancestor(table);
  const Changes own = table.draft ? table.draft->changes : Changes();
  if (!since.is_committed()) {
    if (!since.draft) throw_no_ancestor(table);
    const auto [unread, unmatched] = std::ranges::mismatch(own, since.draft->changes);
    if (unmatched != since.draft->changes.end()) throw_no_ancestor(table);
    return {{unread, own.end()}, [earlier = since.relation.table] { return earlier; }, later};
  }
  TableHistory history = history_between(table.database->log(), *since.snapshot,
                                         table.draft ? *table.draft->base : *table.snapshot, later->id);
  history.changes.insert(history.changes.end(), own.begin(), own.end());
  history.later = later;
  return history;
}

class ScanStream final : public ChunkStream {
 public:
  explicit ScanStream(Request request)
      : request_(std::move(request)), session_(request_.table->database, request_.table->snapshot) {
    session_.workspace().staging.verifies_files = request_.verifies;
    session_.user_connection().scan_threads = request_.threads;
  }

  duckdb::ClientContext& context() override { return session_.user_connection().context(); }
  DataChunk* next() override {
    return (request_.since ? request_.since : request_.table)->reading<NotFoundError>([&] { return fetch(); });
  }

 private:
  DataChunk* fetch() {
    Connection& connection = session_.user_connection();
    if (!request_.since) {
      if (!std::exchange(started_, true)) connection.start({request_.sql()});
      return connection.fetch();
    }
    if (!changes_) {
      changes_.emplace(read_changes(connection, request_.table->relation.name,
                                    history_of(*request_.table, *request_.since), request_.columns, request_.filter));
    }
    session_.workspace().cancellation.check();
    return changes_->next();
  }

  Request request_;
  Session session_;
  bool started_ = false;
  std::optional<BufferedSource> changes_;
};

class ScanRows final : public Result::Rows {
 public:
  explicit ScanRows(Request request)
      : Rows(request.table->database, request.since ? change_fields(request.columns) : request.columns, true),
        request_(std::move(request)) {}

  std::unique_ptr<ChunkStream> open() const override { return std::make_unique<ScanStream>(request_); }

  // One for each fragment that may have a row. Changes are paired across fragments, and so are one.
  std::vector<Split> splits() const override {
    const Table::State& table = *request_.table;
    if (!table.is_committed()) {
      throw InvalidInputError(fmt::format("this draft of {} exists only here", table.relation.name),
                              "commit it before you split it");
    }
    Json json{{"lake", to_hex(database->store().address(""))},
              {"branch", database->options().branch},
              {"version", table.snapshot->version},
              {"table", table.relation.table->id},
              {"columns", Json::array()},
              {"verifies", request_.verifies}};
    for (const Field& field : request_.columns) json["columns"].push_back(field.name);
    json["name"] = table.relation.name;
    if (request_.filter) json["filter"] = *request_.filter;
    Session session(database, table.snapshot);
    json["time_zone"] = session.user_connection().time_zone();
    if (request_.since) {
      json["since"] = request_.since->snapshot->version;
      return {{json.dump()}};
    }
    std::vector<Split> splits;
    const TableVersion& stored = *table.relation.table;
    for (const FragmentPtr& fragment :
         request_.filter ? fragments_for(session.user_connection(), stored, request_.sql()) : stored.fragments) {
      json["first_row_id"] = fragment->first_row_id;
      splits.push_back({json.dump()});
    }
    return splits;
  }

 private:
  Request request_;
};

/// With `first_row_id`, it has only that fragment.
TableState table_of_split(const DatabasePtr& database, const Json& split, Version version,
                          std::optional<RowId> first_row_id) {
  auto snapshot = std::make_shared<Snapshot>(*snapshot_with_table_at(database->log(), split.at("name"), {version}));
  const Relation* found = snapshot->find_by_id(split.at("table"));
  if (found == nullptr) {
    throw NotFoundError(
        fmt::format("the lake at {} does not have the table of that split", database->store().address("")),
        "split the scan again");
  }
  if (first_row_id) {
    TableVersion table = *found->table;
    std::erase_if(table.fragments,
                  [&](const FragmentPtr& fragment) { return fragment->first_row_id != *first_row_id; });
    // Under a name of its own, so that a subquery in the filter still reads the whole table.
    const std::string name = found->name + " (split)";
    found = &(snapshot->relations[name] = {name, std::make_shared<const TableVersion>(std::move(table))});
  }
  return std::make_shared<const Table::State>(Table::State{database, std::move(snapshot), *found});
}

}  // namespace

std::vector<Split> Scan::splits() const {
  const CallScope scope(rows_->database->options().should_cancel);
  return with_lakelet_errors([&] { return rows_->splits(); });
}

Scan Scan::read(const Split& split, Options options) {
  const Json json = parse_json_or_null(split.text);
  if (!json.is_object() || !json.contains("lake"))
    throw InvalidInputError("that is not a split", "pass one that splits() gave");
  const CallScope scope(options.should_cancel);
  return with_lakelet_errors([&] {
    options.branch = json.at("branch");
    options.read_only = true;
    const DatabasePtr database = open_database(from_hex(json.at("lake").get<std::string>()), std::move(options));
    database->set_user_settings({json.at("time_zone").get<std::string>(), {}});
    const bool of_changes = json.contains("since");
    Request request{
        .table = table_of_split(database, json, json.at("version"),
                                of_changes ? std::nullopt : std::optional(json.at("first_row_id").get<RowId>())),
        .since = of_changes ? table_of_split(database, json, json.at("since"), {}) : nullptr,
        .columns = {},
        .filter = json.contains("filter") ? std::optional(enclosed(json.at("filter"))) : std::nullopt,
        .verifies = json.at("verifies"),
        .alias = QualifiedName::parse(json.at("name")).table};
    const auto names = json.at("columns").get<std::vector<std::string>>();
    if (!names.empty()) request.columns = select_fields(request.table->relation, names, false);
    return Scan(std::make_shared<ScanRows>(std::move(request)));
  });
}

Scan Table::scan(const ScanOptions& options) const {
  Request request{state_, nullptr, select_fields(state_->relation, options.columns, options.row_ids), {}};
  const auto* threads = std::get_if<unsigned>(&options.parallel);
  if (threads != nullptr && *threads == 0)
    throw InvalidInputError("parallel is 0", "give 1 or more threads, true or false");
  if (threads != nullptr || !std::get<bool>(options.parallel)) request.threads = threads != nullptr ? *threads : 1;
  request.verifies = options.verify_checksums ? *options.verify_checksums : verifies_by_default();
  if (!std::holds_alternative<std::monostate>(options.filter)) {
    with_lakelet_errors([&] {
      Session session(state_->database, state_->snapshot);
      request.filter = filter_sql(session.user_connection().context(), options.filter, state_->relation);
      session.user_connection().execute({"DESCRIBE " + request.sql()});
    });
  }
  return Scan(std::make_shared<ScanRows>(std::move(request)));
}

ChangePlan Table::plan_changes(const Table& since, const ColumnNames& columns) const {
  const CallScope scope(state_->database->options().should_cancel);
  return with_lakelet_errors([&] {
    Session session(state_->database, state_->snapshot);
    const TableHistory history = history_of(*state_, *since.state_);
    const Fields fields = columns ? comparable_columns(name(), history, columns) : history.later->schema->fields;
    return lakelet::plan_changes(session.workspace(), history, ids_of(fields));
  });
}

Scan Table::changes_since(const Table& since, const ColumnNames& columns, const Filter& filter) const {
  const CallScope scope(state_->database->options().should_cancel);
  return with_lakelet_errors([&] {
    Session session(state_->database, state_->snapshot);
    duckdb::ClientContext& context = session.user_connection().context();
    Request request{state_, since.state_, comparable_columns(name(), history_of(*state_, *since.state_), columns),
                    filter_sql(context, filter, state_->relation)};
    if (request.filter) bind_row_expressions(context, state_->relation, {*request.filter});
    return Scan(std::make_shared<ScanRows>(std::move(request)));
  });
}

}  // namespace lakelet

// Scans of a table and of its changes, and their splits.
#include "api/calls.h"
#include "api/opening.h"
#include "catalog/history.h"
#include "editing/filters.h"
#include "query/change_rows.h"
#include "query/results/scan_rows.h"
#include "query/row_expressions.h"
#include "table/change_plan.h"

namespace lakelet {
namespace {

Fields select_fields(const Relation& relation, const ColumnNames& names, bool row_ids) {
  const Schema& schema = *relation.table->schema;
  Fields fields = names ? Fields() : schema.visible_fields();
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    fields.push_back(StringUtil::CIEquals(name, row_id_field().name) ? row_id_field()
                                                                     : schema.named(name, relation.name));
  }
  if (row_ids && !contains(ids_of(fields), row_id_field().id)) fields.push_back(row_id_field());
  if (fields.empty()) throw InvalidInputError("a scan needs at least one column", "to count rows, use row_count()");
  return fields;
}

/// Returns the split's table at `version`. With `first_row_id`, the table has only the fragment that starts there.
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
  return run_call(*rows_->database, [&] { return rows_->splits(); });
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
    ScanDefinition request{
        .table = table_of_split(database, json, json.at("version"),
                                of_changes ? std::nullopt : std::optional(json.at("first_row_id").get<RowId>())),
        .since = of_changes ? table_of_split(database, json, json.at("since"), {}) : nullptr,
        .columns = {},
        .filter = json.contains("filter") ? std::optional(enclosed(json.at("filter"))) : std::nullopt,
        .verifies = json.at("verifies"),
        .alias = QualifiedName::parse(json.at("name")).table};
    const auto names = json.at("columns").get<std::vector<std::string>>();
    if (!names.empty()) request.columns = select_fields(request.table->relation, names, false);
    return make_scan(std::move(request));
  });
}

Scan Table::scan(const ScanOptions& options) const {
  ScanDefinition request{state_, nullptr, select_fields(state_->relation, options.columns, options.row_ids), {}};
  const auto* threads = std::get_if<unsigned>(&options.parallel);
  if (threads != nullptr && *threads == 0)
    throw InvalidInputError("parallel is 0", "give 1 or more threads, true or false");
  if (threads != nullptr || !std::get<bool>(options.parallel)) request.threads = threads != nullptr ? *threads : 1;
  request.verifies = options.verify_checksums ? *options.verify_checksums : verifies_by_default();
  if (!std::holds_alternative<std::monostate>(options.filter)) {
    run_call_on(*state_, [&](Session& session) {
      request.filter = filter_sql(session.user_connection().context(), options.filter, state_->relation);
      session.user_connection().execute({"DESCRIBE " + request.sql()});
    });
  }
  return make_scan(std::move(request));
}

ChangePlan Table::plan_changes(const Table& since, const ColumnNames& columns) const {
  return run_call_on(*state_, [&](Session& session) {
    const TableHistory history = history_of(*state_, *since.state_);
    const Fields fields = columns ? comparable_columns(name(), history, columns) : history.later->schema->fields;
    return lakelet::plan_changes(session.workspace(), history, ids_of(fields));
  });
}

Scan Table::changes_since(const Table& since, const ColumnNames& columns, const Filter& filter) const {
  return run_call_on(*state_, [&](Session& session) {
    ClientContext& context = session.user_connection().context();
    ScanDefinition request{state_, since.state_,
                           comparable_columns(name(), history_of(*state_, *since.state_), columns),
                           filter_sql(context, filter, state_->relation)};
    if (request.filter) bind_row_expressions(context, state_->relation, {*request.filter});
    return make_scan(std::move(request));
  });
}

}  // namespace lakelet

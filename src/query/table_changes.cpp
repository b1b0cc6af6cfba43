#include "query/table_changes.h"

#include <duckdb/main/extension/extension_loader.hpp>

#include "catalog/history.h"
#include "columnar/row_source.h"
#include "query/catalog/table_entry.h"
#include "query/change_rows.h"
#include "query/task_scope.h"

namespace lakelet {
namespace {

struct ChangesBinding final : duckdb::TableFunctionData {
  std::string name;
  TableHistory history;
  Fields columns;
};

struct ChangesPosition final : duckdb::GlobalTableFunctionState {
  explicit ChangesPosition(BufferedRows changes) : rows(std::move(changes)) {}

  BufferedSource rows;
};

Version version_from(const duckdb::Value& value) {
  if (!value.IsNull() && value.GetValue<std::int64_t>() >= 0) return value.GetValue<Version>();
  throw InvalidInputError(fmt::format("{} is not a version", value.ToString()), "write table_changes('orders', 3, 7)");
}

/// From a table that did not exist yet, every row is new.
TableHistory history_from_nothing(const TablePtr& table) {
  auto empty = std::make_shared<const TableVersion>(TableVersion{.id = table->id, .schema = table->schema});
  return {{}, [empty = std::move(empty)] { return empty; }, table, false};
}

void resolve_versions(Session& session, const duckdb::vector<duckdb::Value>& arguments, ChangesBinding& binding) {
  Log& log = session.database().log();
  const Version after = version_from(arguments[1]);
  const Version up_to = arguments.size() > 2 ? version_from(arguments[2]) : std::max(session.base()->version, after);
  if (after > up_to) {
    throw InvalidInputError(fmt::format("table_changes is asked for the changes after {} up to {}", after, up_to),
                            "give the earlier version first");
  }
  const std::string name = canonical_name(arguments[0].ToString());
  const SnapshotPtr earlier =
      after == 0 ? std::make_shared<const Snapshot>() : snapshot_with_table_at(log, name, {after});
  const SnapshotPtr later = snapshot_with_table_at(log, name, {up_to});
  const Relation& relation = relation_as_of(*later, name);
  const bool existed = earlier->find_by_id(relation.table->id) != nullptr;
  if (!existed && earlier->find(relation.name) != nullptr) {
    throw InvalidInputError(fmt::format("{} was replaced by another table after version {}", relation.name, after),
                            "read the new one whole, or ask for its changes after version 0");
  }
  binding.name = relation.name;
  binding.history =
      existed ? history_between(log, *earlier, *later, relation.table->id) : history_from_nothing(relation.table);
  binding.columns = comparable_columns(relation.name, binding.history, std::nullopt);
}

duckdb::unique_ptr<duckdb::FunctionData> bind_changes(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                                      Types& types, duckdb::vector<std::string>& names) {
  Connection& connection = Connection::of(context);
  auto binding = make_uniq<ChangesBinding>();
  connection.capture_errors([&] { resolve_versions(connection.session(), input.inputs, *binding); });
  if (input.inputs.size() == 2) connection.lookups().note_request(binding->name);
  const Fields fields = change_fields(binding->columns);
  types = types_of(fields);
  names = names_of(fields);
  return binding;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> start_changes(ClientContext& context,
                                                                   duckdb::TableFunctionInitInput& input) {
  Connection& connection = Connection::of(context);
  const auto& binding = input.bind_data->Cast<ChangesBinding>();
  return make_uniq<ChangesPosition>(run_query_task(connection, [&] {
    return read_changes(connection, binding.name, binding.history, binding.columns, std::nullopt);
  }));
}

void next_changes(ClientContext& /*context*/, duckdb::TableFunctionInput& input, DataChunk& out) {
  if (DataChunk* rows = input.global_state->Cast<ChangesPosition>().rows.next()) rows->Copy(out);
}

}  // namespace

void register_table_changes(duckdb::DatabaseInstance& instance) {
  duckdb::TableFunctionSet overloads("table_changes");
  for (Types arguments{LogicalType::VARCHAR, LogicalType::BIGINT}; arguments.size() <= 3;
       arguments.emplace_back(LogicalType::BIGINT)) {
    duckdb::TableFunction function(arguments, next_changes, bind_changes, start_changes);
    forbid_copying(function);
    overloads.AddFunction(std::move(function));
  }
  duckdb::ExtensionLoader(instance, catalog_name).RegisterFunction(std::move(overloads));
}

}  // namespace lakelet

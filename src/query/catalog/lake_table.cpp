#include "query/catalog/lake_table.h"

#include <duckdb/function/table_function.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>

#include "query/session.h"
#include "query/task_scope.h"
#include "table/key_lookup.h"

namespace lakelet {
namespace {

using duckdb::column_t;

constexpr const char* scan_name = "lakelet_scan";

// Hidden columns are DuckDB's virtual ones: the row id, then each hidden field by its id.
column_t row_id_column() { return duckdb::VIRTUAL_COLUMN_START + 100; }
// `rowid` has a number of its own, since DuckDB gives a column one name. It assumes a BIGINT under its usual number.
column_t row_id_alias_column() { return row_id_column() - 1; }

struct ScanBinding final : duckdb::TableFunctionData {
  explicit ScanBinding(LakeTable& entry)
      : table(entry), input(std::make_shared<ScanInput>(ScanInput{entry.relation().name, entry.relation().table})) {}

  /// Only planning may use it, since a plan can outlive the connection's entries.
  LakeTable& table;
  std::shared_ptr<ScanInput> input;
};

const Field* field_of_column(const Schema& stored, column_t column) {
  if (!duckdb::IsVirtualColumn(column)) return &stored.fields.at(column);
  if (LakeTable::is_row_id(column) || column == duckdb::COLUMN_IDENTIFIER_EMPTY) return nullptr;
  return &stored.field(static_cast<FieldId>(column - row_id_column()));
}

/// DuckDB offers `x < 1 OR x IS DISTINCT FROM 5` as a hint for pruning, and then checks it against bounds as if no NULL
/// could pass. It applies such a predicate above the scan anyway.
bool prunes_nulls_wrongly(const duckdb::TableFilter& filter, bool is_hint = false) {
  switch (filter.filter_type) {
    case duckdb::TableFilterType::OPTIONAL_FILTER: {
      const auto& hint = static_cast<const duckdb::OptionalFilter&>(filter).child_filter;
      return hint && prunes_nulls_wrongly(*hint, true);
    }
    case duckdb::TableFilterType::CONJUNCTION_OR:
      return std::ranges::any_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters,
                                 [&](const auto& child) { return prunes_nulls_wrongly(*child, is_hint); });
    case duckdb::TableFilterType::CONSTANT_COMPARISON:
      return is_hint && filter.Cast<duckdb::ConstantFilter>().comparison_type == ExpressionType::COMPARE_DISTINCT_FROM;
    default:
      return false;
  }
}

/// A join offers its keys as a list. Past the key index, a long one would cost more in every row group than it saves.
bool is_long_hint(const duckdb::TableFilter& filter) {
  constexpr std::size_t most_values = 64;
  if (filter.filter_type != duckdb::TableFilterType::OPTIONAL_FILTER) return false;
  const auto& hint = static_cast<const duckdb::OptionalFilter&>(filter).child_filter;
  return hint && hint->filter_type == duckdb::TableFilterType::IN_FILTER &&
         hint->Cast<duckdb::InFilter>().values.size() > most_values;
}

/// Copies the filter without the two kinds of hints above. Returns null if nothing is left.
duckdb::unique_ptr<duckdb::TableFilter> without_bad_hints(const duckdb::TableFilter& filter) {
  if (prunes_nulls_wrongly(filter) || is_long_hint(filter)) return nullptr;
  if (filter.filter_type != duckdb::TableFilterType::CONJUNCTION_AND) return filter.Copy();
  auto all = make_uniq<duckdb::ConjunctionAndFilter>();
  for (const auto& child : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
    if (auto kept = without_bad_hints(*child)) all->child_filters.push_back(std::move(kept));
  }
  if (all->child_filters.size() == 1) return std::move(all->child_filters[0]);
  if (all->child_filters.empty()) return nullptr;
  return all;
}

duckdb::unique_ptr<duckdb::TableFilter> both_filters(const duckdb::TableFilter& a, const duckdb::TableFilter& b) {
  auto both = make_uniq<duckdb::ConjunctionAndFilter>();
  for (const duckdb::TableFilter* filter : {&a, &b}) both->child_filters.push_back(filter->Copy());
  return both;
}

struct SharedScan final : duckdb::GlobalTableFunctionState {
  SharedScan(ClientContext& context, const duckdb::TableFunctionInitInput& input);

  idx_t MaxThreads() const override { return threads; }

  Connection& connection;
  /// For each column of the output, its place in what the scan gives; none for the stand-in.
  std::vector<std::optional<idx_t>> sources;
  std::vector<duckdb::unique_ptr<duckdb::TableFilter>> filters;
  std::shared_ptr<const FoundKeys> found;
  /// One of these two is set.
  std::optional<TableScan> scan;
  std::optional<RowsOfKeys> rows_of_keys;
  idx_t threads = 1;
};

SharedScan::SharedScan(ClientContext& context, const duckdb::TableFunctionInitInput& input)
    : connection(Connection::of(context)) {
  const ScanInput& source = *input.bind_data->Cast<ScanBinding>().input;
  const TableVersion& table = *source.table;
  ScanRequest request;
  std::vector<std::optional<idx_t>> places(input.column_ids.size());
  for (idx_t i = 0; i < places.size(); ++i) {
    if (const Field* field = field_of_column(*table.schema, input.column_ids[i])) {
      places[i] = request.fields.size();
      request.fields.push_back(*field);
    }
  }
  for (idx_t i = 0; i < places.size(); ++i) {
    if (LakeTable::is_row_id(input.column_ids[i])) places[i] = request.fields.size();
  }
  Workspace& workspace = connection.session().workspace();
  const auto add_filters = [&](const duckdb::TableFilterSet& added) {
    for (const auto& [column, filter] : added.filters) {
      auto& slot = request.filters[places.at(column).value()];
      // A column may be in both sets, and the row id may be filtered under both of its names.
      slot = slot == nullptr ? filter.get() : filters.emplace_back(both_filters(*slot, *filter)).get();
    }
  };
  if (input.filters) add_filters(*input.filters);
  add_filters(source.filters);
  std::optional<std::vector<Bytes>> keys;
  if (source.is_empty) {
    keys.emplace();
  } else if (!request.filters.empty()) {
    run_query_task(connection, [&] { keys = look_up_keys(workspace, table, request); });
  }
  for (auto& [column, filter] : request.filters) filter = filters.emplace_back(without_bad_hints(*filter)).get();
  std::erase_if(request.filters, [](const auto& entry) { return entry.second == nullptr; });
  if (input.projection_ids.empty()) sources = places;
  for (const idx_t column : input.projection_ids) sources.push_back(places[column]);

  // Where rows are read or copied, they come in the order of the table's files, which that of their ids need not be.
  const bool is_edit = connection.statement_type() == duckdb::StatementType::UPDATE_STATEMENT ||
                       connection.statement_type() == duckdb::StatementType::DELETE_STATEMENT;
  if (keys) {
    found = std::make_shared<const FoundKeys>(source.table, std::move(*keys));
    if (is_edit) connection.exchange_found_keys(found);
    if (is_edit && RowsOfKeys::can_give(*table.schema, request.fields)) {
      rows_of_keys.emplace(workspace, *table.schema, found, request);
      return;
    }
    request.only = &found->row_ids();
    request.are_live = true;
  }
  // As in DuckDB's own tables, so that a small one gives its rows in order even to an aggregate such as list().
  threads = std::min<idx_t>(1 + table.row_count / DEFAULT_ROW_GROUP_SIZE, connection.scan_threads());
  scan.emplace(workspace, table.fragments, table.edits, std::move(request));
}

struct ThreadScan final : duckdb::LocalTableFunctionState {
  std::unique_ptr<TableScan::Part> part;
};

void read_lake_rows(ClientContext& /*context*/, duckdb::TableFunctionInput& input, DataChunk& out) {
  auto& shared = input.global_state->Cast<SharedScan>();
  std::unique_ptr<TableScan::Part>& part = input.local_state->Cast<ThreadScan>().part;
  DataChunk* rows = run_query_task(shared.connection, [&]() -> DataChunk* {
    if (shared.rows_of_keys) return shared.rows_of_keys->next();
    if (!part) part = shared.scan->next_part();
    for (; part; part = shared.scan->next_part()) {
      if (DataChunk* next = part->next()) return next;
    }
    return nullptr;
  });
  if (rows == nullptr) return;
  shared.connection.count_scanned_rows(rows->size());
  for (idx_t i = 0; i < out.ColumnCount(); ++i) {
    if (shared.sources[i]) {
      out.data[i].Reference(rows->data[*shared.sources[i]]);
    } else {
      out.data[i].Reference(duckdb::Value(out.data[i].GetType()));
    }
  }
  out.SetCardinality(rows->size());
}

duckdb::TableFunction scan_function() {
  duckdb::TableFunction function(scan_name, {}, read_lake_rows);
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  function.init_global = [](ClientContext& context, duckdb::TableFunctionInitInput& input) {
    return duckdb::unique_ptr<duckdb::GlobalTableFunctionState>(make_uniq<SharedScan>(context, input));
  };
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
                           duckdb::GlobalTableFunctionState*) {
    return duckdb::unique_ptr<duckdb::LocalTableFunctionState>(make_uniq<ThreadScan>());
  };
  // Numbered parts let DuckDB scan in parallel and still keep the table's order.
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    const auto& part = input.local_state->Cast<ThreadScan>().part;
    return duckdb::OperatorPartitionData(part ? part->number() : 0);
  };
  function.cardinality = [](ClientContext& context, const duckdb::FunctionData* data) {
    const idx_t rows = Connection::of(context).lookups().estimated_rows(data->Cast<ScanBinding>().table.relation());
    return make_uniq<duckdb::NodeStatistics>(rows, rows);
  };
  function.get_bind_info = [](duckdb::optional_ptr<duckdb::FunctionData> data) {
    return duckdb::BindInfo(data->Cast<ScanBinding>().table);
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["Table"] = input.bind_data->Cast<ScanBinding>().input->name;
    return lines;
  };
  forbid_copying(function);
  return function;
}

}  // namespace

LakeTable::LakeTable(duckdb::SchemaCatalogEntry& parent, Relation relation, bool pinned)
    : TableEntry(parent, QualifiedName::parse(relation.name).table, *relation.table->schema),
      relation_(std::move(relation)),
      pinned_(pinned) {}

const LakeTable* LakeTable::of(const duckdb::LogicalGet& scan) {
  return scan.function.name == scan_name ? &scan.bind_data->Cast<ScanBinding>().table : nullptr;
}

std::shared_ptr<ScanInput> LakeTable::input_of(const duckdb::LogicalGet& scan) {
  return scan.bind_data->Cast<ScanBinding>().input;
}

void LakeTable::allow_growth(duckdb::LogicalGet& scan) {
  scan.function.cardinality = [](ClientContext& /*context*/, const duckdb::FunctionData* data) {
    return make_uniq<duckdb::NodeStatistics>(data->Cast<ScanBinding>().input->table->row_count);
  };
}

bool LakeTable::is_row_id(column_t column) { return column == row_id_column() || column == row_id_alias_column(); }

const Field* LakeTable::field(column_t column) const { return field_of_column(*relation_.table->schema, column); }

duckdb::TableFunction LakeTable::GetScanFunction(ClientContext& /*context*/,
                                                 duckdb::unique_ptr<duckdb::FunctionData>& binding) {
  binding = make_uniq<ScanBinding>(*this);
  return scan_function();
}

duckdb::TableStorageInfo LakeTable::GetStorageInfo(ClientContext& context) {
  duckdb::TableStorageInfo info = TableEntry::GetStorageInfo(context);
  info.cardinality = relation_.table->row_count;
  return info;
}

duckdb::virtual_column_map_t LakeTable::GetVirtualColumns() const {
  duckdb::virtual_column_map_t hidden;
  hidden[duckdb::COLUMN_IDENTIFIER_EMPTY] = {"", LogicalType::BOOLEAN};
  hidden[row_id_column()] = {row_id_field().name, row_id_field().type};
  hidden[row_id_alias_column()] = {"rowid", row_id_field().type};
  for (const Field& field : relation_.table->schema->fields) {
    if (is_reserved_column(field.name)) hidden[row_id_column() + field.id] = {field.name, field.type};
  }
  return hidden;
}

duckdb::vector<column_t> LakeTable::GetRowIdColumns() const { return {row_id_column()}; }

Fragments fragments_for(Connection& connection, const TableVersion& table, const std::string& query) {
  duckdb::unique_ptr<LogicalOperator> plan;
  try {
    plan = connection.context().ExtractPlan(query);
  } catch (const duckdb::Exception&) {
    return table.fragments;  // DuckDB hands out no plan for some subqueries. A real fault shows when it is read.
  }
  const LogicalOperator* node = plan.get();
  while (node->children.size() == 1) node = node->children[0].get();
  const auto* get =
      node->type == duckdb::LogicalOperatorType::LOGICAL_GET ? &node->Cast<duckdb::LogicalGet>() : nullptr;
  const LakeTable* entry = get != nullptr ? LakeTable::of(*get) : nullptr;
  if (entry == nullptr || entry->relation().table.get() != &table) return table.fragments;

  ScanRequest request;
  std::vector<duckdb::unique_ptr<duckdb::TableFilter>> filters;
  for (const auto& [column, filter] : get->table_filters.filters) {
    const Field* field = entry->field(column);
    if (field == nullptr || !filters.emplace_back(without_bad_hints(*filter))) continue;
    request.filters[request.fields.size()] = filters.back().get();
    request.fields.push_back(*field);
  }
  TableScan scan(connection.session().workspace(), {}, table.edits, std::move(request));
  Fragments kept = table.fragments;
  std::erase_if(kept, [&](const FragmentPtr& fragment) { return !scan.may_match(*fragment); });
  return kept;
}

LakeTable& table_entry(Connection& connection, duckdb::SchemaCatalogEntry& parent, const Relation& relation,
                       bool pinned) {
  // The entry keeps its table alive, so no other can come to have that address. A rename keeps the table.
  return connection.entry<LakeTable>(
      fmt::format("table {} {} {}", fmt::ptr(relation.table.get()), pinned, relation.name),
      [&] { return std::make_unique<LakeTable>(parent, relation, pinned); });
}

}  // namespace lakelet

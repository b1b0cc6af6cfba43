#include "query/catalog/private_table.h"

#include <duckdb/function/table_function.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>

namespace lakelet {
namespace {

struct PrivateBinding final : duckdb::TableFunctionData {
  PrivateBinding(TableEntry& table, const ColumnDataCollection& collection) : entry(table), rows(collection) {}

  TableEntry& entry;
  const ColumnDataCollection& rows;
};

struct PrivatePosition final : duckdb::GlobalTableFunctionState {
  duckdb::ColumnDataScanState state;
};

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> start_private_scan(ClientContext& /*context*/,
                                                                        duckdb::TableFunctionInitInput& input) {
  auto position = make_uniq<PrivatePosition>();
  input.bind_data->Cast<PrivateBinding>().rows.InitializeScan(position->state, input.column_ids,
                                                              duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
  return position;
}

void read_private_rows(ClientContext& /*context*/, duckdb::TableFunctionInput& input, DataChunk& out) {
  input.bind_data->Cast<PrivateBinding>().rows.Scan(input.global_state->Cast<PrivatePosition>().state, out);
}

class PrivateTable final : public TableEntry {
 public:
  PrivateTable(duckdb::SchemaCatalogEntry& parent, const std::string& table, BufferedRows rows)
      : TableEntry(parent, table, Schema{rows.fields}), rows_(std::move(rows)) {}

  using TableEntry::GetScanFunction;
  duckdb::TableFunction GetScanFunction(ClientContext& /*context*/,
                                        duckdb::unique_ptr<duckdb::FunctionData>& binding) override {
    binding = make_uniq<PrivateBinding>(*this, *rows_.rows);
    duckdb::TableFunction function("lakelet_argument", {}, read_private_rows, nullptr, start_private_scan);
    function.projection_pushdown = true;
    function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
      return make_uniq<duckdb::NodeStatistics>(data->Cast<PrivateBinding>().rows.Count());
    };
    function.get_bind_info = [](duckdb::optional_ptr<duckdb::FunctionData> data) {
      return duckdb::BindInfo(data->Cast<PrivateBinding>().entry);
    };
    forbid_copying(function);
    return function;
  }

  duckdb::virtual_column_map_t GetVirtualColumns() const override { return {}; }
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override {
    throw duckdb::BinderException("%s was passed in tables=, and can only be read", name);
  }

 private:
  BufferedRows rows_;
};

}  // namespace

TableEntry& private_table_entry(Connection& connection, duckdb::SchemaCatalogEntry& parent, const std::string& name,
                                const BufferedRows& rows) {
  return connection.entry<PrivateTable>(fmt::format("private {} {}", fmt::ptr(rows.rows.get()), name),
                                        [&] { return std::make_unique<PrivateTable>(parent, name, rows); });
}

}  // namespace lakelet

#include "table/constraints/bound_checks.h"

#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder/check_binder.hpp>

#include "columnar/expressions/unused_values.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

void see_only_built_ins_in_utc(ClientContext& context) {
  duckdb::ClientData::Get(context).catalog_search_path->Set(duckdb::CatalogSearchEntry(SYSTEM_CATALOG, DEFAULT_SCHEMA),
                                                            duckdb::CatalogSetPathType::SET_DIRECTLY);
  // A SET statement would take longer than checking a small change does.
  duckdb::optional_ptr<const duckdb::ConfigurationOption> option;
  const idx_t zone = duckdb::DBConfig::GetConfig(context).TryGetSettingIndex("TimeZone", option).GetIndex();
  context.config.user_settings.SetUserSetting(zone, duckdb::Value("UTC"));
  context.transaction.SetAutoCommit(false);
}

}  // namespace

ParsedCondition parse_check(const CheckConstraint& check) {
  return std::move(duckdb::Parser::ParseExpressionList(check.sql).at(0));
}

ExpressionPtr bind_check(ClientContext& context, const CheckConstraint& check, const Fields& fields,
                         duckdb::catalog_entry_callback_t on_lookup) {
  duckdb::ColumnList columns;
  for (const Field& field : fields) columns.AddColumn({field.name, field.type});
  const auto binder = duckdb::Binder::CreateBinder(context);
  binder->SetCatalogLookupCallback(std::move(on_lookup));
  duckdb::physical_index_set_t read;
  ParsedCondition condition = parse_check(check);
  ExpressionPtr bound = duckdb::CheckBinder(*binder, context, "", columns, read).Bind(condition);
  skip_unused_values(*bound);
  return bound;
}

BoundChecks::BoundChecks(duckdb::DatabaseInstance& instance, const std::string& table_name, const Schema& schema,
                         std::vector<CheckConstraint> checks)
    : connection_(instance), checks_(std::move(checks)), executor_(*connection_.context) {
  see_only_built_ins_in_utc(*connection_.context);
  std::set<FieldId> read;
  for (const CheckConstraint& check : checks_) read.insert(check.fields.begin(), check.fields.end());
  fields_ = schema.select({read.begin(), read.end()});
  for (const CheckConstraint& check : checks_) {
    try {
      executor_.AddExpression(*conditions_.emplace_back(bind_check(*connection_.context, check, fields_)));
    } catch (const duckdb::Exception& error) {
      throw InvalidInputError(fmt::format("CHECK ({}) does not fit the columns of {}: {}", check.sql, table_name,
                                          duckdb::ErrorData(error).RawMessage()),
                              "keep the types that the check needs, or copy the rows into a table with another check");
    }
  }
}

std::optional<BoundChecks::Violation> BoundChecks::evaluate(std::size_t check, DataChunk& rows) {
  Vector result(LogicalType::INTEGER);
  try {
    executor_.SetChunk(rows);
    executor_.ExecuteExpression(check, result);
  } catch (const duckdb::OutOfMemoryException&) {
    throw;
  } catch (const duckdb::Exception& error) {
    if (rows.size() == 1) return Violation{checks_[check], 0, duckdb::ErrorData(error).RawMessage()};
    // DuckDB does not say which row raised the error.
    for (duckdb::sel_t row = 0; row < rows.size(); ++row) {
      BorrowedChunk one(rows, rows.ColumnCount());
      one.Slice(SelectionVector(&row), 1);
      if (const auto found = evaluate(check, one)) return Violation{found->check, row, found->error};
    }
    throw;
  }
  const auto* values = flat_values<std::int32_t>(result, rows.size());
  for (idx_t row = 0; row < rows.size(); ++row) {
    if (!FlatVector::IsNull(result, row) && values[row] == 0) return Violation{checks_[check], row};
  }
  return std::nullopt;
}

std::optional<BoundChecks::Violation> BoundChecks::find_violation(DataChunk& rows) {
  for (std::size_t check = 0; check < checks_.size(); ++check) {
    if (std::optional<Violation> found = evaluate(check, rows)) return found;
  }
  return std::nullopt;
}

}  // namespace lakelet

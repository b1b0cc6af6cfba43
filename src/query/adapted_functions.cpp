#include "query/adapted_functions.h"

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

#include "catalog/names.h"
#include "query/connection.h"

namespace lakelet {
namespace {

using Parsed = duckdb::unique_ptr<duckdb::ParsedExpression>;
using Replacement = duckdb::unique_ptr<duckdb::TableRef>;

Parsed call_builtin(const char* function, Parsed argument) {
  duckdb::vector<Parsed> arguments;
  arguments.push_back(std::move(argument));
  return make_uniq<duckdb::FunctionExpression>(SYSTEM_CATALOG, DEFAULT_SCHEMA, function, std::move(arguments));
}

/// DuckDB's own runs the statement on a connection of its own, which has no transaction on the lake.
Replacement execute_serialized_sql(ClientContext& /*context*/, duckdb::TableFunctionBindInput& input) {
  if (input.inputs[0].IsNull()) throw duckdb::BinderException("json_execute_serialized_sql cannot execute NULL");
  auto rows = make_uniq<duckdb::TableFunctionRef>();
  rows->function = call_builtin(
      "query", call_builtin("json_deserialize_sql", make_uniq<duckdb::ConstantExpression>(input.inputs[0])));
  return rows;
}

/// Given a constant, DuckDB's own gives rows for ever.
Replacement check_summary(ClientContext& /*context*/, duckdb::TableFunctionBindInput& input) {
  if (input.ref.function->HasSubquery()) return nullptr;
  throw duckdb::BinderException("summary takes a subquery, as in summary((FROM orders))");
}

Replacement refuse_setting(ClientContext& context, duckdb::TableFunctionBindInput& input) {
  Connection::of(context).refuse(input.table_function.name + "()",
                                 "it would change a setting that all calls and views on the lake share");
}

/// DuckDB's own takes the lake's transaction for one of its own kind.
duckdb::unique_ptr<duckdb::FunctionData> refuse_transaction_id(ClientContext& context,
                                                               duckdb::ScalarFunction& /*function*/,
                                                               duckdb::vector<ExpressionPtr>& /*arguments*/) {
  Connection::of(context).refuse("txid_current()", "a lake numbers its commits by version, which its history lists");
}

}  // namespace

void adapt_functions(duckdb::DatabaseInstance& instance) {
  duckdb::ExtensionLoader loader(instance, catalog_name);
  const auto replace = [&](const char* name, duckdb::table_function_bind_replace_t by) {
    for (duckdb::TableFunction& overload : loader.GetTableFunction(name).functions.functions) {
      overload.bind_replace = by;
    }
  };
  replace("json_execute_serialized_sql", execute_serialized_sql);
  replace("summary", check_summary);
  replace("enable_logging", refuse_setting);
  replace("enable_peg_parser", refuse_setting);
  loader.GetFunction("txid_current").functions.functions[0].SetBindCallback(refuse_transaction_id);
}

}  // namespace lakelet

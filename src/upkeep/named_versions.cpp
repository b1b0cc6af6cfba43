#include "upkeep/named_versions.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/tableref/list.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>

namespace lakelet {
namespace {

using duckdb::ParsedExpression;
using duckdb::ParsedExpressionIterator;
using duckdb::Value;

class Finder {
 public:
  Finder(Connection& connection, Timestamp refreshed_at) : connection_(connection), refreshed_at_(refreshed_at) {}

  void visit_query(duckdb::QueryNode& query) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(
        query, [&](duckdb::unique_ptr<ParsedExpression>& expression) { visit_subqueries(*expression); },
        [&](duckdb::TableRef& table) { visit_table(table); });
  }

  std::vector<NamedVersion> found;

 private:
  void visit_subqueries(ParsedExpression& expression) {
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY)
      visit_query(*expression.Cast<duckdb::SubqueryExpression>().subquery->node);
    ParsedExpressionIterator::EnumerateChildren(expression, [&](ParsedExpression& child) { visit_subqueries(child); });
  }

  void visit_table(duckdb::TableRef& table) {
    if (table.type == duckdb::TableReferenceType::BASE_TABLE) {
      const auto& base = table.Cast<duckdb::BaseTableRef>();
      if (!base.at_clause) return;
      const bool has_schema = !base.schema_name.empty() && !StringUtil::CIEquals(base.schema_name, catalog_name);
      add(QualifiedName{has_schema ? base.schema_name : default_schema, base.table_name}.text(),
          *base.at_clause->ExpressionMutable(), StringUtil::CIEquals(base.at_clause->Unit(), "version"), false);
    } else if (table.type == duckdb::TableReferenceType::TABLE_FUNCTION) {
      const auto& call = table.Cast<duckdb::TableFunctionRef>().function->Cast<duckdb::FunctionExpression>();
      if (!StringUtil::CIEquals(call.function_name, "table_changes") || call.children.size() < 2) return;
      const Value name = evaluate(*call.children[0], LogicalType::VARCHAR, refreshed_at_);
      if (name.IsNull()) return;
      for (std::size_t i = 1; i < call.children.size(); ++i)
        add(canonical_name(name.ToString()), *call.children[i], true, true);
    }
  }

  void add(std::string table, const ParsedExpression& expression, bool is_version, bool needs_later) {
    // More than a year, and no whole number of any unit, so that no rounding of the time hides the difference.
    constexpr std::chrono::seconds much_later(40'000'001);
    const LogicalType type = is_version ? LogicalType::UBIGINT : LogicalType::TIMESTAMP_TZ;
    const Value value = evaluate(expression, type, refreshed_at_);
    if (value.IsNull() || (is_version && value.GetValue<Version>() == 0)) return;
    const AsOf as_of =
        is_version ? AsOf{.version = value.GetValue<Version>()}
                   : AsOf{.timestamp = Timestamp(std::chrono::microseconds(value.GetValueUnsafe<std::int64_t>()))};
    const bool moves = !Value::NotDistinctFrom(value, evaluate(expression, type, refreshed_at_ + much_later));
    found.push_back({std::move(table), as_of, needs_later || moves});
  }

  /// Evaluates the expression at the time `now`. Returns NULL if it is not a constant of that type.
  Value evaluate(const ParsedExpression& expression, const LogicalType& type, Timestamp now) {
    ClientContext& context = connection_.context();
    connection_.set_time(now);
    try {
      auto copy = expression.Copy();
      const auto binder = duckdb::Binder::CreateBinder(context);
      const auto bound = duckdb::ConstantBinder(*binder, context, "AT").Bind(copy);
      return duckdb::ExpressionExecutor::EvaluateScalar(context, *bound, true).CastAs(context, type);
    } catch (const duckdb::Exception&) {
      return Value(type);
    }
  }

  Connection& connection_;
  Timestamp refreshed_at_;
};

}  // namespace

std::vector<NamedVersion> named_versions(Connection& connection, const View& view) {
  const ViewSettings& settings = view.definition->settings;
  connection.set_time_zone(settings.time_zone);
  duckdb::Parser parser(connection.context().GetParserOptions());
  parser.ParseQuery(settings.query);
  Finder finder(connection, view.refreshed_at);
  for (const auto& statement : parser.statements) {
    if (statement->type == duckdb::StatementType::SELECT_STATEMENT)
      finder.visit_query(*statement->Cast<duckdb::SelectStatement>().node);
  }
  return std::move(finder.found);
}

}  // namespace lakelet

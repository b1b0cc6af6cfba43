#include "plan/bound_query.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner.hpp>

#include "base/limits.h"
#include "plan/early_values.h"
#include "query/lake_table.h"

namespace lakelet {
namespace {

bool is_one_of(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

class Dependencies final : public duckdb::LogicalOperatorVisitor {
 public:
  explicit Dependencies(BoundQuery& query) : query_(query) {}

  /// For a value that the binder works out, and so leaves no trace of in the plan. False if it never changes.
  bool visit_early(duckdb::ClientContext& context, const duckdb::ParsedExpression& value) {
    ExpressionPtr bound;
    try {
      auto copy = value.Copy();
      const auto binder = duckdb::Binder::CreateBinder(context);
      bound = duckdb::ConstantBinder(*binder, context, "").Bind(copy);
    } catch (const duckdb::Exception&) {
      return false;  // It needs the rest of the query, and so stays in the plan.
    }
    BoundQuery part;
    Dependencies(part).VisitExpression(&bound);
    note(part.stability, part.unstable_construct);
    return part.stability != Stability::inputs_only;
  }

  void VisitOperator(duckdb::LogicalOperator& node) override {
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_GET) visit_scan(node.Cast<duckdb::LogicalGet>());
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_SAMPLE) note(Stability::unrepeatable, "USING SAMPLE");
    LogicalOperatorVisitor::VisitOperator(node);
  }

 protected:
  using LogicalOperatorVisitor::VisitReplace;
  ExpressionPtr VisitReplace(duckdb::BoundFunctionExpression& call, ExpressionPtr* /*slot*/) override {
    note(stability_of(call), (call.function.name == "get_current_timestamp" ? "now" : call.function.name) + "()");
    if (duckdb::ListLambdaBindData* lambda = lambda_of(call)) VisitExpression(&lambda->lambda_expr);
    return nullptr;
  }
  ExpressionPtr VisitReplace(duckdb::BoundAggregateExpression& call, ExpressionPtr* /*slot*/) override {
    note_aggregate(call.function);
    return nullptr;
  }
  ExpressionPtr VisitReplace(duckdb::BoundWindowExpression& call, ExpressionPtr* /*slot*/) override {
    if (call.aggregate) note_aggregate(*call.aggregate);
    return nullptr;
  }

 private:
  void note_aggregate(const duckdb::AggregateFunction& function) {
    const bool exact =
        is_one_of(function.name, {"sum",           "avg",           "mean",       "min",      "max",       "median",
                                  "quantile_cont", "quantile_disc", "first",      "last",     "any_value", "arg_min",
                                  "arg_max",       "var_pop",       "var_samp",   "variance", "stddev",    "stddev_pop",
                                  "stddev_samp",   "covar_pop",     "covar_samp", "corr"});
    if (function.return_type.IsFloating() && !exact) query_.rounding_aggregate = function.name;
  }

  void note(Stability stability, const std::string& construct) {
    if (stability <= query_.stability) return;
    query_.stability = stability;
    query_.unstable_construct = construct;
  }

  void visit_scan(const duckdb::LogicalGet& scan) {
    const LakeTable* table = LakeTable::of(scan);
    if (table == nullptr) {
      if (!is_one_of(scan.function.name,
                     {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree"})) {
        note(Stability::unrepeatable, scan.function.name + "()");
      }
      return;
    }
    for (const duckdb::ColumnIndex& column : scan.GetColumnIds()) {
      if (!LakeTable::is_row_id(column.GetPrimaryIndex())) continue;
      throw UnsupportedError("a view cannot read _row_id", "use a primary key to tell rows apart");
    }
    const Relation& relation = table->relation();
    if (table->pinned() || std::ranges::count(query_.inputs, relation.table->id, &ViewInput::table_id) != 0) return;
    query_.inputs.push_back({relation.name, relation.table->id, {}, relation.table->row_count});
  }

  BoundQuery& query_;
};

duckdb::unique_ptr<duckdb::SQLStatement> parse_select(duckdb::ClientContext& context, const std::string& text) {
  duckdb::Parser parser(context.GetParserOptions());
  parser.ParseQuery(text);
  auto& statements = parser.statements;
  if (statements.size() == 1 && statements[0]->type == duckdb::StatementType::MULTI_STATEMENT) {
    throw UnsupportedError("a view's columns cannot depend on its data, as those of this PIVOT do",
                           "list the values, as in PIVOT sales ON year IN (2024, 2025)");
  }
  if (statements.size() != 1 || statements[0]->type != duckdb::StatementType::SELECT_STATEMENT) {
    const char* found = statements.size() == 1 ? "another kind of statement" : "several statements";
    throw InvalidInputError(fmt::format("a view is one SELECT, but this is {}", statements.empty() ? "empty" : found),
                            "write just the query");
  }
  if (!statements[0]->named_param_map.empty()) {
    throw InvalidInputError("a view cannot have parameters", "write the values into the query");
  }
  return std::move(statements[0]);
}

void add_named_columns(const duckdb::LogicalOperator& node, std::vector<NamedColumns>& scans) {
  if (node.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
    const auto& scan = node.Cast<duckdb::LogicalGet>();
    NamedColumns& named = scans.emplace_back();
    if (const LakeTable* table = LakeTable::of(scan)) {
      if (!table->pinned()) named.followed_table = table->relation().table->id;
      for (const duckdb::ColumnIndex& column : scan.GetColumnIds()) {
        if (const Field* field = table->field(column.GetPrimaryIndex())) named.fields.push_back(*field);
      }
    }
  }
  for (const auto& child : node.children) add_named_columns(*child, scans);
}

}  // namespace

Stability stability_of(const duckdb::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  // DuckDB marks `error` volatile only to keep it from being folded, and marks the next ones consistent.
  if (name == "error") return Stability::inputs_only;
  if (is_one_of(name, {"current_localtime", "current_localtimestamp"}) ||
      (name == "age" && call.children.size() == 1)) {
    return Stability::time;
  }
  if (is_one_of(name, {"current_setting", "getvariable"})) return Stability::unrepeatable;
  switch (call.function.stability) {
    case duckdb::FunctionStability::VOLATILE:
      return Stability::unrepeatable;
    case duckdb::FunctionStability::CONSISTENT_WITHIN_QUERY:
      return Stability::time;
    default:
      return Stability::inputs_only;
  }
}

duckdb::ListLambdaBindData* lambda_of(const duckdb::BoundFunctionExpression& call) {
  // A dynamic_cast to a final class would compare vtables, and libduckdb has its own copy.
  duckdb::FunctionData* data = call.bind_info.get();
  const bool is_lambda = data != nullptr && typeid(*data) == typeid(duckdb::ListLambdaBindData);
  auto* lambda = is_lambda ? &data->Cast<duckdb::ListLambdaBindData>() : nullptr;
  return lambda != nullptr && lambda->lambda_expr ? lambda : nullptr;
}

BoundQuery bind_query(Connection& connection, const SqlText& sql) {
  try {
    return connection.keep_errors([&] {
      check_sql_size(sql.text, "the query of a view");
      auto statement = parse_select(connection.context(), sql.text);
      BoundQuery query;
      Dependencies dependencies(query);
      query.fixed_construct = delay_early_values(
          *statement->Cast<duckdb::SelectStatement>().node,
          [&](const duckdb::ParsedExpression& value) { return dependencies.visit_early(connection.context(), value); });
      duckdb::Planner planner(connection.context());
      planner.CreatePlan(std::move(statement));
      query.binder = planner.binder;
      query.plan = std::move(planner.plan);
      // As in CREATE TABLE AS, a repeated name gets a number.
      duckdb::QueryResult::DeduplicateColumns(planner.names);
      for (idx_t i = 0; i < planner.names.size(); ++i) query.columns.push_back({0, planner.names[i], planner.types[i]});
      dependencies.VisitOperator(*query.plan);
      return query;
    });
  } catch (const std::exception& error) {
    connection.fail(duckdb::ErrorData(error), sql);
  }
}

std::vector<NamedColumns> named_columns(const BoundQuery& query) {
  std::vector<NamedColumns> scans;
  add_named_columns(*query.plan, scans);
  return scans;
}

}  // namespace lakelet

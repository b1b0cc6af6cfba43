#include "views/failures/probed_query.h"

#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/optimizer/build_probe_side_optimizer.hpp>
#include <duckdb/optimizer/join_filter_pushdown_optimizer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/remove_unused_columns.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>

#include "plan/translation/translation.h"
#include "query/view_semantics.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

/// DuckDB's own `CanThrow` rests on a flag that not every function sets.
bool may_throw(ClientContext& context, const Expression& expression) {
  using enum duckdb::ExpressionClass;
  if (duckdb::Value value; expression.IsFoldable()) {
    return !duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, value);
  }
  bool throws = expression.GetExpressionClass() == BOUND_FUNCTION || expression.GetExpressionClass() == BOUND_CAST;
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const Expression& child) { throws = throws || may_throw(context, child); });
  return throws;
}

Term has_value(const Term& column, const duckdb::Value& value) {
  if (value.IsNull()) return is_null(column);
  // Only an equality reaches the scans, but it is NULL for a list that holds a NULL.
  const bool is_nested = value.type().IsNested();
  return compare(is_nested ? ExpressionType::COMPARE_NOT_DISTINCT_FROM : ExpressionType::COMPARE_EQUAL, column, value);
}

/// Computes the arguments, and lets no row pass, so that the query keeps no result.
Term discarding(const Terms& columns) {
  duckdb::ScalarFunction function("lakelet_discard", types_of(columns), LogicalType::BOOLEAN,
                                  [](DataChunk& /*rows*/, duckdb::ExpressionState& /*state*/, Vector& result) {
                                    result.Reference(duckdb::Value::BOOLEAN(false));
                                  });
  function.stability = duckdb::FunctionStability::VOLATILE;
  duckdb::vector<ExpressionPtr> arguments;
  for (const Term& column : columns) arguments.push_back(column.copy());
  return make_uniq<duckdb::BoundFunctionExpression>(LogicalType::BOOLEAN, std::move(function), std::move(arguments),
                                                    nullptr);
}

/// Sums the first argument of `call` as doubles, which cannot overflow, and leaves `call` itself no rows to fail on.
ExpressionPtr take_over_total(ClientContext& context, duckdb::BoundAggregateExpression& call) {
  Term value = cast_to(context, *call.children.at(0), LogicalType::DOUBLE);
  if (call.children[0]->return_type.id() == LogicalTypeId::DECIMAL) {
    const double unit = std::pow(10.0, DecimalType::GetScale(call.children[0]->return_type));
    value = lakelet::call(context, "*", {value, duckdb::Value::DOUBLE(unit)});
  }
  duckdb::vector<ExpressionPtr> arguments;
  arguments.push_back(value.copy());
  auto& sum = duckdb::Catalog::GetSystemCatalog(context).GetEntry<duckdb::AggregateFunctionCatalogEntry>(
      context, DEFAULT_SCHEMA, "sum");
  return duckdb::FunctionBinder(context).BindAggregateFunction(
      sum.functions.GetFunctionByArguments(context, {LogicalType::DOUBLE}), std::move(arguments),
      std::exchange(call.filter, boolean(false).copy()), call.aggr_type);
}

}  // namespace

ProbedQuery::ProbedQuery(Session& session, QueryRun run, std::string wanted_message)
    : session_(session), run_(std::move(run)), probes_(std::move(wanted_message)) {
  Connection& connection = session.connection();
  connection.roll_back();
  apply_view_settings(run_.view.settings, run_.now, connection);
  const LookupScope lookups(connection, {.version_to_read = [&](const Relation& relation) {
                              return run_.partial && run_.partial->name == relation.name ? &*run_.partial : &relation;
                            }});
  query_ = bind_query(connection, run_.view.sql());
}

std::optional<Catch> ProbedQuery::find_failure(std::vector<Suspect>& suspects) {
  ClientContext& context = session_.connection().context();
  const auto guard = [&](ExpressionPtr& expression, const ExpressionSite& site) {
    if (!may_throw(context, *expression)) return;
    const Term term = std::move(expression);
    suspects.push_back({site.label, term, lineage_of({term})});
    expression = probe(term, site, {term}, false).copy();
  };
  const auto at_expression = [&](ExpressionPtr& expression, const ExpressionSite& site) {
    using enum duckdb::ExpressionClass;
    const duckdb::ExpressionClass kind = expression->GetExpressionClass();
    if (kind != BOUND_AGGREGATE && kind != BOUND_WINDOW && kind != BOUND_UNNEST) return guard(expression, site);
    suspects.push_back({site.label, Term(*expression), lineage_of({*expression})});
    duckdb::ExpressionIterator::EnumerateChildren(*expression, [&](ExpressionPtr& argument) { guard(argument, site); });
  };
  const auto at_single_join = [&](const std::string& label) { suspects.push_back({label}); };
  trace({.at_expression = at_expression, .at_single_join = at_single_join});
  execute();
  return probes_.caught();
}

std::optional<Catch> ProbedQuery::find_overflowing_group(const std::function<bool(const Expression&)>& is_suspect) {
  ClientContext& context = session_.connection().context();
  trace({.at_aggregate = [&](OperatorSlot& slot, const std::vector<std::string>& labels) {
    auto& aggregate = slot->Cast<duckdb::LogicalAggregate>();
    for (idx_t i = 0; i < labels.size(); ++i) {
      auto& suspect = aggregate.expressions[i]->Cast<duckdb::BoundAggregateExpression>();
      if (suspect.children.empty() || !is_suspect(suspect)) continue;
      // DuckDB orders NaN above infinity.
      const double limit = suspect.children[0]->return_type.IsFloating() ? INFINITY : std::ldexp(1.0, 127);
      const Term total(LogicalType::DOUBLE, {aggregate.aggregate_index, aggregate.expressions.size()});
      aggregate.expressions.push_back(take_over_total(context, suspect));
      const Term overflows = compare(ExpressionType::COMPARE_GREATERTHANOREQUALTO, call(context, "abs", {total}),
                                     duckdb::Value::DOUBLE(limit));
      const Term result(suspect.return_type, {aggregate.aggregate_index, i});
      // The probe lets every group pass on, since a later aggregate may be the one.
      const Term seen = probe(overflows, {labels[i], true}, {result}, true);
      filter_by_term(is_not_null(seen), slot);
    }
  }});
  execute();
  return probes_.caught();
}

std::vector<FoundRow> ProbedQuery::find_outer_rows(const FoundRow& values) {
  Terms outer;
  trace({.at_subquery = [&](std::size_t number, OperatorSlot& rows, const Terms& columns) {
    if (number != values.trail.place->subquery) return;
    outer = columns;
    Terms conditions;
    for (const Term& column : columns) conditions.push_back(has_value(column, values.identity[conditions.size() + 1]));
    filter_by_term(probe(all_of(conditions), {"", true}, columns, true), rows);
  }});
  execute();
  return probes_.caught() ? rows_behind(outer, *probes_.caught()) : std::vector<FoundRow>();
}

std::vector<FoundRow> ProbedQuery::find_origins(const NamedValues& row, const std::vector<std::string>& wanted) {
  const Terms columns = current_columns(*query_.plan);
  Terms conditions;
  Terms traced;
  for (std::size_t i = 0; i < query_.columns.size(); ++i) {
    const auto stored = std::ranges::find(row, query_.columns[i].name, &NamedValues::value_type::first);
    if (stored == row.end() || stored->second.type() != columns[i].type()) continue;
    const bool is_wanted = std::ranges::count(wanted, stored->first) != 0;
    if (is_wanted) traced.push_back(columns[i]);
    // The order of a list and the rounding of some aggregates may come out differently this time.
    const bool may_differ =
        columns[i].type().IsNested() || (columns[i].type().IsFloating() && !query_.rounding_aggregate.empty());
    if (is_wanted || !may_differ) conditions.push_back(has_value(columns[i], stored->second));
  }
  if (traced.empty()) return {};
  filter_by_term(all_of(conditions), query_.plan);
  project_terms(*query_.binder, traced, query_.plan);
  query_.columns.clear();
  trace({});
  traced = current_columns(*query_.plan);
  filter_by_term(probe(boolean(true), {"", true}, traced, true), query_.plan);
  execute();
  return probes_.caught() ? rows_behind(traced, *probes_.caught()) : std::vector<FoundRow>();
}

std::vector<FoundRow> ProbedQuery::rows_behind(const Terms& terms, const Catch& caught) const {
  std::vector<FoundRow> rows;
  for (const Trail& trail : lineage_of(terms).trails) {
    FoundRow row{trail, {}};
    for (const Term& part : trail.identity) row.identity.push_back(caught.value_of(part));
    if (!row.identity[0].IsNull()) rows.push_back(std::move(row));
  }
  return rows;
}

void ProbedQuery::trace(TraceHooks hooks) {
  optimize(session_.connection().context(), query_);
  if (run_.partial) hooks.partial_table = run_.partial->table;
  tracer_.trace(query_, std::move(hooks));
}

Term ProbedQuery::probe(const Term& expression, const ExpressionSite& site, const Terms& traced, bool seeks_match) {
  Terms arguments = columns_in({expression});
  for (const Trail& trail : lineage_of(traced).trails) {
    for (const Term& part : trail.identity) add_term(part, arguments);
  }
  return probes_.place({expression, site, std::move(arguments), seeks_match});
}

void ProbedQuery::execute() {
  Connection& connection = session_.connection();
  OperatorSlot plan = std::move(query_.plan);
  filter_by_term(discarding(current_columns(*plan)), plan);
  project_terms(*query_.binder, {boolean(true)}, plan);
  duckdb::Optimizer optimizer(*query_.binder, connection.context());
  duckdb::RemoveUnusedColumns(optimizer).VisitOperator(*plan);
  plan->ResolveOperatorTypes();
  duckdb::BuildProbeSideOptimizer(connection.context(), *plan).VisitOperator(*plan);
  // A join then keeps the scans below it from giving rows without a partner. DuckDB does that when it recomputes a
  // view, but an incremental plan evaluates those rows too.
  if (run_.partial || run_.view.settings.refresh == RefreshPolicy::full) {
    duckdb::JoinFilterPushdownOptimizer(optimizer).VisitOperator(*plan);
  }
  apply_view_semantics(*plan);
  try {
    connection.execute(std::move(plan));
  } catch (const LakeletError&) {
    connection.roll_back();
    if (!probes_.caught()) throw;
    connection.set_time(run_.now);
  }
}

}  // namespace lakelet

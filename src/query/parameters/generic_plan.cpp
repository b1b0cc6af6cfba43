#include "query/parameters/generic_plan.h"

#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/optimizer/filter_combiner.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner.hpp>

#include "query/parameters/portable_plans.h"
#include "query/returning.h"
#include "query/session.h"
#include "query/withheld_time.h"

namespace lakelet {
namespace {

void for_each_scan(LogicalOperator& node, const std::function<void(duckdb::LogicalGet&)>& visit) {
  if (node.type == duckdb::LogicalOperatorType::LOGICAL_GET) visit(node.Cast<duckdb::LogicalGet>());
  for (const auto& child : node.children) for_each_scan(*child, visit);
}

/// The binder puts a variable's value into the plan. A macro that hides an operator may do anything with its operands.
bool may_build_in_values(const duckdb::CatalogEntry& entry) {
  return entry.name == "getvariable" ||
         (entry.type == duckdb::CatalogType::MACRO_ENTRY && is_open_operator(entry.name));
}

/// DuckDB binds RETURNING apart from its statement and tells nobody what it looks up, so any call may read a variable.
bool has_call_in_returning(const duckdb::SQLStatement& statement) {
  bool has_one = false;
  for (const auto& item : returning_list(statement)) {
    duckdb::ParsedExpressionIterator::VisitExpression<duckdb::FunctionExpression>(
        *item, [&](const duckdb::FunctionExpression&) { has_one = true; });
  }
  return has_one;
}

/// The optimizer may put the conditions of a filter in another order if it does not know their values. One that can
/// fail would then meet rows that it was spared before.
bool depends_on_order_of_conditions(const LogicalOperator& node) {
  const auto can_fail = [](const ExpressionPtr& condition) { return condition->CanThrow(); };
  if (node.type == duckdb::LogicalOperatorType::LOGICAL_FILTER && node.expressions.size() > 1 &&
      std::ranges::any_of(node.expressions, can_fail)) {
    return true;
  }
  return std::ranges::any_of(node.children, [](const auto& child) { return depends_on_order_of_conditions(*child); });
}

ScanOutline outline_of(const duckdb::LogicalGet& scan) {
  const auto columns = std::views::keys(scan.table_filters.filters);
  return {scan.table_index, {columns.begin(), columns.end()}};
}

/// Turns the conditions into the filters that the optimizer would have given the scan, had it known the values.
void push_down(ClientContext& context, const std::vector<ExpressionPtr>& conditions, idx_t columns, ScanInput& scan) {
  duckdb::FilterCombiner combiner(context);
  scan.is_empty = std::ranges::any_of(conditions, [&](const ExpressionPtr& condition) {
    return combiner.AddFilter(with_slots_filled(*condition)) == duckdb::FilterResult::UNSATISFIABLE;
  });
  if (scan.is_empty) return;
  duckdb::vector<duckdb::ColumnIndex> positions;
  for (idx_t i = 0; i < columns; ++i) positions.emplace_back(i);
  duckdb::vector<duckdb::FilterPushdownResult> unused;
  scan.filters = combiner.GenerateTableScanFilters(positions, unused);
}

}  // namespace

std::optional<std::vector<ScanOutline>> outline_scans(LogicalOperator& plan) {
  std::vector<ScanOutline> scans;
  bool reads_lake = true;
  for_each_scan(plan, [&](const duckdb::LogicalGet& scan) {
    reads_lake = reads_lake && LakeTable::of(scan) != nullptr;
    scans.push_back(outline_of(scan));
  });
  if (!reads_lake || depends_on_order_of_conditions(plan)) return std::nullopt;
  return scans;
}

std::unique_ptr<GenericPlan> GenericPlan::make(Connection& connection, const duckdb::SQLStatement& statement,
                                               const OpenParameters& open, const Parameters& values) {
  auto generic = std::make_unique<GenericPlan>();
  // Whatever would build today's time into the plan then either leaves it to the execution, or fails.
  const WithheldTime time(connection.context());
  try {
    if (!generic->plan(connection.context(), statement, open, values)) return nullptr;
  } catch (const std::exception&) {
    return nullptr;  // A fault of the statement itself shows when it is planned in the usual way.
  }
  return generic;
}

bool GenericPlan::plan(ClientContext& context, const duckdb::SQLStatement& statement, const OpenParameters& open,
                       const Parameters& values) {
  if (has_call_in_returning(statement)) return false;
  auto marked = statement.Copy();
  const Marks marks = mark_open_parameters(*marked, open, values);
  duckdb::Planner planner(context);
  for (const auto& value : values) {
    if (!open.contains(value.first)) planner.parameter_data.insert(value);
  }
  bool is_unsafe = false;
  planner.binder->SetCatalogLookupCallback(
      [&](duckdb::CatalogEntry& entry) { is_unsafe = is_unsafe || may_build_in_values(entry); });
  planner.CreatePlan(std::move(marked));
  // The binder has met a parameter without a value if an open one also stands in another kind of place.
  if (!planner.properties.bound_all_parameters || !planner.value_map.empty() || is_unsafe) return false;
  if (!is_portable(*planner.plan) || !slots_.put_into(*planner.plan, marks)) return false;

  for_each_scan(*planner.plan, LakeTable::allow_growth);
  auto optimized = duckdb::Optimizer(*planner.binder, context).Optimize(std::move(planner.plan));
  find_scans(*optimized, nullptr);
  operators_ = duckdb::PhysicalPlanGenerator(context).Plan(std::move(optimized));
  names_ = std::move(planner.names);
  types_ = std::move(planner.types);
  // The other properties would only make DuckDB bind the statement again.
  properties_.return_type = planner.properties.return_type;
  properties_.output_type = planner.properties.output_type;
  return is_portable(operators_->Root());
}

void GenericPlan::find_scans(LogicalOperator& node, const LogicalOperator* parent) {
  for (const auto& child : node.children) find_scans(*child, &node);
  if (node.type != duckdb::LogicalOperatorType::LOGICAL_GET) return;
  const auto& get = node.Cast<duckdb::LogicalGet>();
  Scan& scan = scans_.emplace_back(Scan{outline_of(get), LakeTable::input_of(get)});
  for (const duckdb::ColumnIndex& column : get.GetColumnIds()) scan.columns.push_back(column.GetPrimaryIndex());
  if (parent == nullptr || parent->type != duckdb::LogicalOperatorType::LOGICAL_FILTER) return;
  for (const ExpressionPtr& condition : parent->expressions) {
    if (has_slots(*condition)) scan.conditions.push_back(condition->Copy());
  }
}

bool GenericPlan::load(Connection& connection, const Parameters& values) {
  if (!slots_.fill(connection.context(), values)) return false;
  for (const Scan& scan : scans_) {
    scan.input->table = connection.session().snapshot().at(scan.input->name).table;
    if (!scan.conditions.empty()) push_down(connection.context(), scan.conditions, scan.columns.size(), *scan.input);
  }
  return true;
}

void GenericPlan::unload() {
  forget_execution(operators_->Root());
  for (const Scan& scan : scans_) {
    scan.input->table = nullptr;
    scan.input->filters.filters.clear();
  }
  slots_.clear();
}

bool GenericPlan::is_as_good_as(const std::vector<ScanOutline>& usual) const {
  return std::ranges::equal(scans_, usual, [](const Scan& own, const ScanOutline& other) {
    std::set<duckdb::column_t> filtered = own.outline.filtered;
    for (const auto& [position, filter] : own.input->filters.filters) filtered.insert(own.columns.at(position));
    return own.outline.table_index == other.table_index &&
           (own.input->is_empty || std::ranges::includes(filtered, other.filtered));
  });
}

void GenericPlan::describe(ClientContext& context, duckdb::PreparedStatementData& prepared) {
  prepared.names = names_;
  prepared.types = types_;
  prepared.properties = properties_;
  // DuckDB insists on a statement, although it has no cause to bind it.
  prepared.unbound_statement = make_uniq<duckdb::SelectStatement>();
  // Each execution adds an operator that collects its rows, and that must not pile up in the plan.
  prepared.physical_plan = make_uniq<duckdb::PhysicalPlan>(duckdb::Allocator::Get(context));
  prepared.physical_plan->SetRoot(operators_->Root());
}

}  // namespace lakelet

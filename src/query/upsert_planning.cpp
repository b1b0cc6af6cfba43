#include "query/upsert_planning.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/constraints/bound_unique_constraint.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_merge_into.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "base/errors.h"
#include "query/catalog/lake_table.h"

namespace lakelet {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::ColumnBinding;
using OperatorPtr = duckdb::unique_ptr<LogicalOperator>;
using duckdb::LogicalOperatorType;

void replace_columns(ExpressionPtr& expression, const std::function<ExpressionPtr(BoundColumnRefExpression&)>& with) {
  duckdb::ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
      expression, [&](BoundColumnRefExpression& column, ExpressionPtr& slot) { slot = with(column); });
}

void remove_distinct(OperatorPtr& source) {
  if (source->type == LogicalOperatorType::LOGICAL_PROJECTION) return remove_distinct(source->children[0]);
  invariant(source->type == LogicalOperatorType::LOGICAL_DISTINCT, "DuckDB makes the rows of an upsert distinct");
  source = OperatorPtr(std::move(source->children[0]));
}

/// The values that the insert gives to the columns of the key.
duckdb::vector<ExpressionPtr> key_values(duckdb::LogicalMergeInto& merge, const Schema& schema, const FieldIds& key) {
  const auto& insert = *merge.actions.at(duckdb::MergeActionCondition::WHEN_NOT_MATCHED_BY_TARGET).at(0);
  duckdb::vector<ExpressionPtr> values;
  for (const idx_t column : positions_of(key, schema.fields)) {
    const auto& places = insert.column_index_map;
    values.push_back(insert.expressions.at(places.empty() ? column : places[duckdb::PhysicalIndex(column)])->Copy());
  }
  return values;
}

/// The unique key on which DuckDB joins the rows of an upsert to the table.
FieldIds joined_key(duckdb::LogicalMergeInto& merge, const LakeTable& table) {
  const std::vector<FieldIds> keys = table.relation().table->schema->unique_keys();
  if (keys.size() == 1) return keys[0];
  LogicalOperator& join = *merge.children[0]->children[0];
  const auto& target = join.children[1]->Cast<duckdb::LogicalGet>();
  FieldIds joined;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(join, [&](ExpressionPtr* expression) {
    duckdb::ExpressionIterator::VisitExpression<BoundColumnRefExpression>(**expression, [&](const auto& column) {
      if (column.binding.table_index == target.table_index)
        joined.push_back(table.field(target.GetColumnIds().at(column.binding.column_index).GetPrimaryIndex())->id);
    });
  });
  // A join on any of several keys names more columns than each of them has.
  for (const FieldIds& key : keys) {
    if (std::ranges::is_permutation(key, joined)) return key;
  }
  throw UnsupportedError(
      fmt::format("{} has several unique keys, and the insert does not say on which its rows conflict",
                  table.relation().name),
      "name the columns of one, as in ON CONFLICT (id) DO NOTHING");
}

/// Whether the key has a collation, which only the join applies.
bool needs_join(const Fields& key, const std::string& table_name) {
  const auto is_collated = [](const LogicalType& type) { return !duckdb::StringType::GetCollation(type).empty(); };
  const auto has_collation = [&](const Field& field) { return duckdb::TypeVisitor::Contains(field.type, is_collated); };
  if (std::ranges::none_of(key, has_collation)) return false;
  if (std::ranges::none_of(key, &Field::nullable)) return true;
  // DuckDB's DISTINCT ON would keep only one of the new rows that have a NULL.
  throw UnsupportedError(fmt::format("the key ({}) of {} has a collation and may be NULL, so ON CONFLICT cannot use it",
                                     fmt::join(names_of(key), ", "), table_name),
                         "make its columns NOT NULL, or use MERGE INTO");
}

void remove_join(duckdb::LogicalMergeInto& merge, const LakeTable& table, const FieldIds& key) {
  const Schema& schema = *table.relation().table->schema;
  auto& projection = merge.children[0]->Cast<duckdb::LogicalProjection>();
  auto& sides = projection.children[0]->children;
  invariant(sides.size() == 2 && sides[1]->type == LogicalOperatorType::LOGICAL_GET,
            "DuckDB joins the rows of an upsert to the table");
  const auto& target = sides[1]->Cast<duckdb::LogicalGet>();
  OperatorPtr source = std::move(sides[0]);
  source->ResolveOperatorTypes();
  const auto bindings = source->GetColumnBindings();
  const auto place_of = [&](const ColumnBinding& column) -> idx_t {
    if (column.table_index != target.table_index) return std::ranges::find(bindings, column) - bindings.begin();
    const Field* field = table.field(target.GetColumnIds().at(column.column_index).GetPrimaryIndex());
    return bindings.size() + (field != nullptr ? positions_of({field->id}, schema.fields)[0] : schema.fields.size());
  };

  duckdb::LogicalOperatorVisitor::EnumerateExpressions(merge, [&](ExpressionPtr* expression) {
    replace_columns(*expression,
                    [&](auto& column) { return projection.expressions.at(column.binding.column_index)->Copy(); });
  });
  duckdb::vector<ExpressionPtr> columns;
  for (idx_t i = 0; i < bindings.size(); ++i) {
    columns.push_back(make_uniq<BoundColumnRefExpression>(source->types[i], bindings[i]));
  }
  for (const Field& field : with_row_id(schema.fields)) {
    columns.push_back(make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(field.type)));
  }
  std::ranges::move(key_values(merge, schema, key), std::back_inserter(columns));
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(merge, [&](ExpressionPtr* expression) {
    replace_columns(*expression, [&](auto& column) {
      const ColumnBinding place(projection.table_index, place_of(column.binding));
      return make_uniq<BoundColumnRefExpression>(column.return_type, place);
    });
  });
  merge.row_id_start = bindings.size() + schema.fields.size();
  remove_distinct(source);
  projection.expressions = std::move(columns);
  projection.children[0] = std::move(source);
}

void rewrite_upserts(ClientContext& context, LogicalOperator& node) {
  if (node.type != LogicalOperatorType::LOGICAL_MERGE_INTO) {
    for (const OperatorPtr& child : node.children) rewrite_upserts(context, *child);
    return;
  }
  auto& merge = node.Cast<duckdb::LogicalMergeInto>();
  const auto* table = dynamic_cast<const LakeTable*>(&merge.table);
  if (table == nullptr) return;
  // A lake enforces its constraints itself, so this list is free to tell the merge operator the key.
  merge.bound_constraints.clear();
  Connection& connection = Connection::of(context);
  if (connection.statement_type() != duckdb::StatementType::INSERT_STATEMENT) return;
  const Schema& schema = *table->relation().table->schema;
  const FieldIds key = connection.capture_errors([&] { return joined_key(merge, *table); });
  if (connection.capture_errors([&] { return needs_join(schema.select(key), table->relation().name); })) return;
  remove_join(merge, *table, key);
  duckdb::vector<duckdb::PhysicalIndex> columns;
  for (const idx_t column : positions_of(key, schema.fields)) columns.emplace_back(column);
  merge.bound_constraints.push_back(make_uniq<duckdb::BoundUniqueConstraint>(
      columns, duckdb::physical_index_set_t(columns.begin(), columns.end()), false));
}

}  // namespace

FieldIds key_of_upsert(const duckdb::LogicalMergeInto& statement, const Schema& schema) {
  FieldIds key;
  for (const auto& constraint : statement.bound_constraints) {
    for (const duckdb::PhysicalIndex column : constraint->Cast<duckdb::BoundUniqueConstraint>().keys)
      key.push_back(schema.fields.at(column.index).id);
  }
  return key;
}

void plan_upserts_without_a_join(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, OperatorPtr& plan) {
    rewrite_upserts(input.context, *plan);
  };
  duckdb::OptimizerExtension::Register(config, std::move(extension));
}

void respell_upsert_columns(ClientContext& context, duckdb::SQLStatement& statement) {
  if (statement.type != duckdb::StatementType::INSERT_STATEMENT) return;
  auto& insert = statement.Cast<duckdb::InsertStatement>();
  if (!insert.on_conflict_info || insert.columns.empty()) return;
  duckdb::Binder::BindSchemaOrCatalog(context, insert.catalog, insert.schema);
  auto& table =
      duckdb::Catalog::GetEntry<duckdb::TableCatalogEntry>(context, insert.catalog, insert.schema, insert.table);
  for (std::string& name : insert.columns) name = table.GetColumn(table.GetColumnIndex(name)).Name();
}

}  // namespace lakelet

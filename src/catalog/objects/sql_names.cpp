#include "catalog/objects/sql_names.h"

#include <duckdb/function/scalar_macro_function.hpp>
#include <duckdb/function/table_macro_function.hpp>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/expression/type_expression.hpp>
#include <duckdb/parser/expression/window_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/qualified_name.hpp>
#include <duckdb/parser/query_node/list.hpp>
#include <duckdb/parser/tableref/list.hpp>

namespace lakelet {
namespace {

using ParsedSlot = duckdb::unique_ptr<duckdb::ParsedExpression>;

bool is_outside_lake(const std::string& schema) {
  const auto others = {"information_schema", "pg_catalog", "temp", "system"};
  return std::ranges::any_of(others, [&](const char* other) { return StringUtil::CIEquals(schema, other); });
}

bool has_star(const duckdb::ParsedExpression& expression) {
  bool found = false;
  duckdb::ParsedExpressionIterator::VisitExpressionClass(expression, duckdb::ExpressionClass::STAR,
                                                         [&](const duckdb::ParsedExpression&) { found = true; });
  return found;
}

/// Two table functions take a table's name as text.
std::optional<SqlName> table_in_argument(const SqlName& function) {
  const bool takes_name =
      StringUtil::CIEquals(function.name, "query_table") || StringUtil::CIEquals(function.name, "table_changes");
  if (!takes_name || function.call->children.empty()) return std::nullopt;
  const duckdb::ParsedExpression& argument = *function.call->children[0];
  if (argument.GetExpressionClass() != duckdb::ExpressionClass::CONSTANT) return std::nullopt;
  try {
    auto parts = duckdb::QualifiedName::Parse(argument.Cast<duckdb::ConstantExpression>().value.ToString());
    return SqlName{ObjectKind::plain_view, parts.catalog, parts.schema, parts.name};
  } catch (const duckdb::ParserException&) {
    return std::nullopt;
  }
}

}  // namespace

bool SqlName::is_qualified() const {
  const bool is_in_lake = catalog.empty() || StringUtil::CIEquals(catalog, catalog_name);
  return is_in_lake && !schema.empty() && !StringUtil::CIEquals(schema, catalog_name);
}

std::optional<std::string> SqlName::key() const {
  if (name.empty() || name.find('.') != std::string::npos || schema.find('.') != std::string::npos) return std::nullopt;
  if (is_outside_lake(catalog) || is_outside_lake(schema)) return std::nullopt;
  // In `orders.price.cents()`, what looks like a catalog and a schema is the first argument.
  if (!catalog.empty() && !StringUtil::CIEquals(catalog, catalog_name) && kind != ObjectKind::macro)
    return std::nullopt;
  return object_key(kind, is_qualified() ? QualifiedName{schema, name}.text() : name);
}

void NameWalker::visit(SqlName name, std::string& catalog, std::string& schema, std::string& own_name) {
  std::tie(name.catalog, name.schema, name.name) = std::tie(catalog, schema, own_name);
  visitor_(name);
  if (mode_ == Mode::read || std::tie(name.catalog, name.schema, name.name) == std::tie(catalog, schema, own_name))
    return;
  std::tie(catalog, schema, own_name) = std::tie(name.catalog, name.schema, name.name);
  ++replacements_;
}

void NameWalker::walk(duckdb::QueryNode& query) {
  const std::size_t outer_ctes = ctes_.size();
  for (const auto& [name, cte] : query.cte_map.map) {
    walk(*cte->query->node);
    ctes_.push_back(name);
  }
  if (query.type == duckdb::QueryNodeType::SELECT_NODE) {
    auto& select = query.Cast<duckdb::SelectNode>();
    for (ParsedSlot& column : select.select_list) walk_column(column);
    for (ParsedSlot& group : select.groups.group_expressions) walk(group);
    for (ParsedSlot* condition : {&select.where_clause, &select.having, &select.qualify}) walk(*condition);
    walk_table(*select.from_table);
  } else if (query.type == duckdb::QueryNodeType::SET_OPERATION_NODE) {
    for (const auto& part : query.Cast<duckdb::SetOperationNode>().children) walk(*part);
  } else if (query.type == duckdb::QueryNodeType::RECURSIVE_CTE_NODE) {
    auto& recursion = query.Cast<duckdb::RecursiveCTENode>();
    walk(*recursion.left);
    ctes_.push_back(recursion.ctename);
    walk(*recursion.right);
  }
  duckdb::ParsedExpressionIterator::EnumerateQueryNodeModifiers(query, [&](ParsedSlot& value) { walk(value); });
  ctes_.resize(outer_ctes);
}

void NameWalker::walk_column(ParsedSlot& column) {
  const bool is_named_by_text = mode_ != Mode::read && column->GetAlias().empty() && !has_star(*column);
  const std::string name = is_named_by_text ? column->GetName() : "";
  const std::size_t before = replacements_;
  walk(column);
  if (is_named_by_text && replacements_ != before) column->SetAlias(name);
}

void NameWalker::walk_table(duckdb::TableRef& table) {
  using enum duckdb::TableReferenceType;
  if (mode_ != Mode::read) table.query_location.SetInvalid();
  if (table.type == BASE_TABLE) {
    auto& base = table.Cast<duckdb::BaseTableRef>();
    const auto is_it = [&](const std::string& cte) { return StringUtil::CIEquals(cte, base.table_name); };
    if ((base.schema_name.empty() || base.schema_name == "recurring") && std::ranges::any_of(ctes_, is_it)) return;
    if (base.at_clause) walk(base.at_clause->ExpressionMutable());
    visit({ObjectKind::plain_view, "", "", "", base.at_clause.get()}, base.catalog_name, base.schema_name,
          base.table_name);
  } else if (table.type == TABLE_FUNCTION) {
    auto& call = table.Cast<duckdb::TableFunctionRef>().function->Cast<duckdb::FunctionExpression>();
    for (ParsedSlot& argument : call.children) walk(argument);
    visit({ObjectKind::table_macro, "", "", "", nullptr, &call}, call.catalog, call.schema, call.function_name);
  } else if (table.type == SUBQUERY) {
    walk(*table.Cast<duckdb::SubqueryRef>().subquery->node);
  } else if (table.type == JOIN) {
    auto& join = table.Cast<duckdb::JoinRef>();
    walk_table(*join.left);
    walk_table(*join.right);
    walk(join.condition);
  } else if (table.type == EXPRESSION_LIST) {
    for (auto& row : table.Cast<duckdb::ExpressionListRef>().values) {
      for (ParsedSlot& value : row) walk(value);
    }
  } else if (table.type == PIVOT) {
    auto& pivot = table.Cast<duckdb::PivotRef>();
    walk_table(*pivot.source);
    for (ParsedSlot& aggregate : pivot.aggregates) walk(aggregate);
    for (duckdb::PivotColumn& column : pivot.pivots) {
      for (ParsedSlot& value : column.pivot_expressions) walk(value);
      for (duckdb::PivotColumnEntry& entry : column.entries) walk(entry.expr);
      std::string catalog;
      std::string schema;
      if (!column.pivot_enum.empty()) visit({ObjectKind::type, "", "", ""}, catalog, schema, column.pivot_enum);
    }
  } else if (table.type == SHOW_REF && table.Cast<duckdb::ShowRef>().query) {
    walk(*table.Cast<duckdb::ShowRef>().query);
  }
}

void NameWalker::walk(ParsedSlot& expression) {
  using enum duckdb::ExpressionClass;
  if (!expression) return;
  if (mode_ != Mode::read) expression->SetQueryLocation(duckdb::optional_idx());
  duckdb::ParsedExpressionIterator::EnumerateChildren(*expression, [&](ParsedSlot& child) { walk(child); });
  const duckdb::ExpressionClass kind = expression->GetExpressionClass();
  if (kind == FUNCTION) {
    auto& call = expression->Cast<duckdb::FunctionExpression>();
    visit({ObjectKind::macro, "", "", ""}, call.catalog, call.schema, call.function_name);
  } else if (kind == WINDOW) {
    auto& call = expression->Cast<duckdb::WindowExpression>();
    visit({ObjectKind::macro, "", "", ""}, call.catalog, call.schema, call.function_name);
  } else if (kind == SUBQUERY) {
    walk(*expression->Cast<duckdb::SubqueryExpression>().subquery->node);
  } else if (kind == CAST) {
    walk_type(expression->Cast<duckdb::CastExpression>().cast_type);
  } else if (kind == TYPE) {
    auto& type = expression->Cast<duckdb::TypeExpression>();
    std::string catalog = type.GetCatalog();
    std::string schema = type.GetSchema();
    std::string name = type.GetTypeName();
    const std::size_t before = replacements_;
    visit({ObjectKind::type, "", "", ""}, catalog, schema, name);
    if (replacements_ == before) return;
    auto replaced = make_uniq<duckdb::TypeExpression>(catalog, schema, name, std::move(type.GetChildren()));
    replaced->SetAlias(type.GetAlias());
    expression = std::move(replaced);
  }
}

void NameWalker::walk_type(LogicalType& type) {
  if (type.id() != LogicalTypeId::UNBOUND) return;
  ParsedSlot written = duckdb::UnboundType::GetTypeExpression(type)->Copy();
  walk(written);
  if (mode_ != Mode::read) type = LogicalType::UNBOUND(std::move(written));
}

void NameWalker::walk(duckdb::MacroFunction& macro) {
  for (LogicalType& type : macro.types) walk_type(type);
  for (auto& [parameter, value] : macro.default_parameters) walk(value);
  if (macro.type == duckdb::MacroType::SCALAR_MACRO) {
    walk(macro.Cast<duckdb::ScalarMacroFunction>().expression);
  } else {
    walk(*macro.Cast<duckdb::TableMacroFunction>().query_node);
  }
}

NameWalker name_collector(NamedInSql& named) {
  return NameWalker([&named](const SqlName& name) {
    const auto add = [&](const SqlName& found) {
      if (const std::optional<std::string> key = found.key()) named.add(*key, found.is_qualified());
    };
    if (name.at != nullptr || (name.call != nullptr && StringUtil::CIEquals(name.name, "table_changes")))
      named.reads_history = true;
    if (name.at == nullptr) add(name);
    if (const auto table = name.call != nullptr ? table_in_argument(name) : std::nullopt) add(*table);
  });
}

}  // namespace lakelet

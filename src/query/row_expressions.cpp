#include "query/row_expressions.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "catalog/names.h"
#include "columnar/expressions/unused_values.h"

namespace lakelet {
namespace {

duckdb::unique_ptr<duckdb::ParsedExpression> parse_expression(const std::string& text) {
  if (text.find('\0') != std::string::npos) {
    throw InvalidInputError("the expression holds a NUL character", "write it as chr(0)");
  }
  const auto parse = [&](const std::string& list) {
    return with_lakelet_errors([&] { return duckdb::Parser::ParseExpressionList(list); },
                               {"", fmt::format("{:?}", text)});
  };
  if (parse(text).size() != 1) {
    throw InvalidInputError(fmt::format("{:?} is not one expression", text), "join conditions with AND");
  }
  return std::move(parse("(" + text + "\n)").at(0));
}

template <class Visit>
void for_each_column(ExpressionPtr& expression, Visit visit) {
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(expression, visit);
}

}  // namespace

std::string enclosed(const std::string& expression) {
  parse_expression(expression);
  return "(" + expression + "\n)";
}

std::string from_where(const Relation& table, const std::optional<std::string>& filter, const std::string& alias) {
  return fmt::format("FROM {}.{}{}{}", catalog_name, QualifiedName::parse(table.name).sql(),
                     alias.empty() ? "" : " AS " + quote_identifier(alias), filter ? " WHERE " + *filter : "");
}

LogicalType parse_type(ClientContext& context, const std::string& type, const std::string& column) {
  const auto parse = [&] {
    LogicalType parsed = duckdb::TransformStringToLogicalType(type, context);
    // That takes a column's definition, and would drop a NOT NULL or a DEFAULT without a word.
    duckdb::Parser::ParseExpressionList(
        fmt::format("CAST(NULL AS {}\n)", type.substr(0, StringUtil::Lower(type).rfind(" collate "))));
    return parsed;
  };
  try {
    return with_lakelet_errors(parse, {"", "column " + column});
  } catch (NotFoundError& error) {
    error.reword(error.what(), "name one of DuckDB's types, such as VARCHAR, BIGINT or DECIMAL(18, 2)");
    throw;
  }
}

Fields parse_columns(ClientContext& context, const std::vector<Column>& columns) {
  Fields fields;
  for (const Column& column : columns)
    fields.push_back({0, column.name, parse_type(context, column.type, column.name), column.nullable});
  return fields;
}

RowExpressions bind_row_expressions(ClientContext& context, const Relation& table,
                                    const std::vector<std::string>& texts, Fields inputs) {
  Fields known = with_row_id(table.table->schema->fields);
  if (table.table->schema->find("rowid") == nullptr) known.emplace_back(row_id_field()).name = "rowid";
  const auto binder = duckdb::Binder::CreateBinder(context);
  binder->bind_context.AddGenericBinding(binder->GenerateTableIndex(), QualifiedName::parse(table.name).table,
                                         names_of(known), types_of(known));

  RowExpressions bound{std::move(inputs)};
  for (const std::string& text : texts) {
    auto parsed = parse_expression(text);
    if (parsed->HasSubquery() || parsed->IsWindow()) {
      throw InvalidInputError(fmt::format("{:?} has a subquery or a window", text),
                              "here an expression can read only its own row");
    }
    const auto bind = [&] { return duckdb::ExpressionBinder(*binder, context).Bind(parsed); };
    for_each_column(bound.expressions.emplace_back(with_lakelet_errors(bind, {"", fmt::format("{:?}", text)})),
                    [&](duckdb::BoundColumnRefExpression& column, ExpressionPtr& /*slot*/) {
                      const Field& field = known.at(column.binding.column_index);
                      if (field.id != row_id_field().id && !contains(ids_of(bound.inputs), field.id))
                        bound.inputs.push_back(field);
                    });
  }
  const Fields given = with_row_id(bound.inputs);
  for (ExpressionPtr& expression : bound.expressions) {
    for_each_column(expression, [&](duckdb::BoundColumnRefExpression& column, ExpressionPtr& slot) {
      const Field& field = known.at(column.binding.column_index);
      slot = make_uniq<duckdb::BoundReferenceExpression>(field.type, positions_of({field.id}, given).front());
    });
    skip_unused_values(*expression);
  }
  return bound;
}

}  // namespace lakelet

#include "query/parameters/repeated_insert.h"

#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/parameter_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>

namespace lakelet {
namespace {

/// A function may be a macro that reads the table.
bool is_plain_value(const duckdb::ParsedExpression& value) {
  using Class = duckdb::ExpressionClass;
  const Class kind = value.GetExpressionClass();
  if (kind == Class::CAST) return is_plain_value(*value.Cast<duckdb::CastExpression>().child);
  return kind == Class::PARAMETER || kind == Class::CONSTANT || kind == Class::DEFAULT;
}

}  // namespace

bool is_repeatable_insert(const duckdb::SQLStatement& statement, std::span<const Parameters> rows) {
  if (statement.type != duckdb::StatementType::INSERT_STATEMENT) return false;
  const auto& insert = statement.Cast<duckdb::InsertStatement>();
  if (!insert.select_statement || insert.on_conflict_info || !insert.returning_list.empty() ||
      !insert.cte_map.map.empty() || insert.column_order != duckdb::InsertColumnOrder::INSERT_BY_POSITION)
    return false;
  const auto list = insert.GetValuesList();
  const auto fits = [&](const Parameters& row) {
    return row.size() == insert.named_param_map.size() &&
           std::ranges::all_of(row, [&](const auto& named) { return insert.named_param_map.contains(named.first); });
  };
  return list && list->values.size() == 1 && insert.select_statement->node->modifiers.empty() &&
         std::ranges::all_of(list->values[0], [](const auto& value) { return is_plain_value(*value); }) &&
         std::ranges::all_of(rows, fits);
}

// DuckDB casts each value of an INSERT's list to its column by itself, so the rows do not affect each other's types.
RepeatedInsert repeat_insert(const duckdb::SQLStatement& statement, std::span<const Parameters> rows) {
  RepeatedInsert repeated{statement.Copy(), {}};
  auto& values = repeated.statement->Cast<duckdb::InsertStatement>().GetValuesList()->values;
  const auto model = std::move(values[0]);
  values.clear();
  repeated.statement->named_param_map.clear();
  for (const Parameters& row : rows) {
    const auto renumber = [&](duckdb::ParameterExpression& parameter) {
      const idx_t number = repeated.parameters.size() + 1;
      // The statement keeps its text, so only names that no user can give tell it from the one that was written.
      const duckdb::BoundParameterData& given = row.at(std::exchange(parameter.identifier, fmt::format("#{}", number)));
      repeated.parameters.emplace(parameter.identifier, given);
      repeated.statement->named_param_map.emplace(parameter.identifier, number);
    };
    auto& own = values.emplace_back();
    for (const auto& value : model) {
      own.push_back(value->Copy());
      duckdb::ParsedExpressionIterator::VisitExpressionMutable<duckdb::ParameterExpression>(*own.back(), renumber);
    }
  }
  return repeated;
}

}  // namespace lakelet

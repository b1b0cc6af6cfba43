#include "query/parameters/open_parameters.h"

#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/statement/delete_statement.hpp>
#include <duckdb/parser/statement/merge_into_statement.hpp>
#include <duckdb/parser/statement/update_statement.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <duckdb/parser/tableref/joinref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>

namespace lakelet {
namespace {

using ParsedPtr = duckdb::unique_ptr<duckdb::ParsedExpression>;

/// Whether the way in which the expression is bound depends only on the types of its operands.
bool binds_by_types(const duckdb::ParsedExpression& expression) {
  // An open IN is evaluated as one comparison for each item, where a long list of constants is joined.
  constexpr std::size_t most_list_items = 32;
  switch (expression.GetExpressionType()) {
    case ExpressionType::CONJUNCTION_AND:
    case ExpressionType::CONJUNCTION_OR:
    case ExpressionType::OPERATOR_NOT:
    case ExpressionType::OPERATOR_CAST:
    case ExpressionType::COMPARE_BETWEEN:
      return true;
    case ExpressionType::COMPARE_IN:
    case ExpressionType::COMPARE_NOT_IN:
      return expression.Cast<duckdb::OperatorExpression>().children.size() <= most_list_items + 1;
    case ExpressionType::OPERATOR_COALESCE:
      // Among more operands, an integer that does not fit the first's type widens the result although it fits that.
      return expression.Cast<duckdb::OperatorExpression>().children.size() == 2;
    case ExpressionType::FUNCTION:
      return is_open_operator(expression.Cast<duckdb::FunctionExpression>().function_name);
    default:
      return expression.GetExpressionClass() == duckdb::ExpressionClass::COMPARISON;
  }
}

/// Visits the parameters in open places. A select list has none, since its items give columns their names, and the
/// binder copies an item to wherever its alias is used.
class OpenPlaces {
 public:
  using Visit = std::function<void(ParsedPtr& place, const std::string& parameter, Openness openness)>;

  explicit OpenPlaces(Visit visit) : visit_(std::move(visit)) {}

  void in_statement(duckdb::SQLStatement& statement) {
    switch (statement.type) {
      case duckdb::StatementType::INSERT_STATEMENT:
        return in_insert(statement.Cast<duckdb::InsertStatement>());
      case duckdb::StatementType::UPDATE_STATEMENT: {
        auto& update = statement.Cast<duckdb::UpdateStatement>();
        in_common_tables(update.cte_map);
        if (update.from_table) in_table(*update.from_table);
        return in_assignments(update.set_info.get());
      }
      case duckdb::StatementType::DELETE_STATEMENT: {
        auto& erase = statement.Cast<duckdb::DeleteStatement>();
        in_common_tables(erase.cte_map);
        for (const auto& table : erase.using_clauses) in_table(*table);
        return in_expression(erase.condition);
      }
      case duckdb::StatementType::MERGE_INTO_STATEMENT:
        return in_merge(statement.Cast<duckdb::MergeIntoStatement>());
      default:
        return in_query(*statement.Cast<duckdb::SelectStatement>().node);
    }
  }

 private:
  /// `openness` applies if the whole expression is a parameter.
  void in_expression(ParsedPtr& place, Openness openness = Openness::one_type) {
    if (!place) return;
    if (place->GetExpressionClass() == duckdb::ExpressionClass::PARAMETER) {
      visit_(place, std::string(place->Cast<duckdb::ParameterExpression>().identifier), openness);
    } else if (place->GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY) {
      in_query(*place->Cast<duckdb::SubqueryExpression>().subquery->node);
    } else if (binds_by_types(*place)) {
      duckdb::ParsedExpressionIterator::EnumerateChildren(*place, [&](ParsedPtr& child) { in_expression(child); });
    }
  }

  void in_table(duckdb::TableRef& table) {
    if (table.type == duckdb::TableReferenceType::SUBQUERY) {
      in_query(*table.Cast<duckdb::SubqueryRef>().subquery->node);
    } else if (table.type == duckdb::TableReferenceType::JOIN) {
      auto& join = table.Cast<duckdb::JoinRef>();
      in_table(*join.left);
      in_table(*join.right);
      in_expression(join.condition);
    } else if (table.type == duckdb::TableReferenceType::EXPRESSION_LIST) {
      // The rows of a longer list decide on each other's types, as the operands of COALESCE do.
      auto& rows = table.Cast<duckdb::ExpressionListRef>().values;
      if (rows.size() != 1) return;
      for (ParsedPtr& value : rows[0]) in_expression(value);
    }
  }

  void in_common_tables(duckdb::CommonTableExpressionMap& tables) {
    for (auto& [name, table] : tables.map) in_query(*table->query->node);
  }

  void in_query(duckdb::QueryNode& query) {
    in_common_tables(query.cte_map);
    if (query.type == duckdb::QueryNodeType::SELECT_NODE) {
      auto& select = query.Cast<duckdb::SelectNode>();
      in_table(*select.from_table);
      in_expression(select.where_clause);
    } else if (query.type == duckdb::QueryNodeType::SET_OPERATION_NODE) {
      for (const auto& child : query.Cast<duckdb::SetOperationNode>().children) in_query(*child);
    }
  }

  void in_assignments(duckdb::UpdateSetInfo* assignments) {
    if (assignments == nullptr) return;
    for (ParsedPtr& value : assignments->expressions) in_expression(value, Openness::any_value);
    in_expression(assignments->condition);
  }

  void in_insert(duckdb::InsertStatement& insert) {
    in_common_tables(insert.cte_map);
    if (insert.on_conflict_info) in_assignments(insert.on_conflict_info->set_info.get());
    if (!insert.select_statement) return;
    auto list = insert.GetValuesList();
    if (!list) return in_query(*insert.select_statement->node);
    for (auto& row : list->values) {
      for (ParsedPtr& value : row) in_expression(value, Openness::any_value);
    }
  }

  void in_merge(duckdb::MergeIntoStatement& merge) {
    in_common_tables(merge.cte_map);
    in_table(*merge.source);
    in_expression(merge.join_condition);
    for (auto& [match, actions] : merge.actions) {
      for (const auto& action : actions) {
        in_expression(action->condition);
        in_assignments(action->update_info.get());
        for (ParsedPtr& value : action->expressions) in_expression(value);
      }
    }
  }

  Visit visit_;
};

/// The binder casts an integer to the other operand's type if it fits that. 1 fits all, so a plan that is made for it
/// is right for every integer whose casts then succeed.
duckdb::Value stand_in_for(const duckdb::Value& value, Openness openness) {
  if (openness == Openness::any_value) return duckdb::Value();
  return value.type().IsIntegral() ? duckdb::Value::Numeric(value.type(), 1) : value;
}

}  // namespace

bool is_query_or_write(const duckdb::SQLStatement& statement) {
  using enum duckdb::StatementType;
  const duckdb::StatementType type = statement.type;
  return type == SELECT_STATEMENT || type == INSERT_STATEMENT || type == UPDATE_STATEMENT || type == DELETE_STATEMENT ||
         type == MERGE_INTO_STATEMENT;
}

bool is_open_operator(const std::string& name) {
  static constexpr auto operators = std::to_array<std::string_view>({"+", "-", "*", "/", "//", "%", "||"});
  return std::ranges::count(operators, name) != 0;
}

OpenParameters find_open_parameters(duckdb::SQLStatement& statement, const Parameters& values) {
  OpenParameters open;
  OpenPlaces([&](ParsedPtr& /*place*/, const std::string& parameter, Openness openness) {
    Openness& so_far = open.try_emplace(parameter, openness).first->second;
    if (openness == Openness::one_type) so_far = openness;
  }).in_statement(statement);
  std::erase_if(open, [&](const auto& parameter) {
    return parameter.second == Openness::one_type && values.at(parameter.first).GetValue().IsNull();
  });
  return open;
}

Marks mark_open_parameters(duckdb::SQLStatement& statement, const OpenParameters& open, const Parameters& values) {
  Marks marks;
  OpenPlaces([&](ParsedPtr& place, const std::string& parameter, Openness /*openness*/) {
    if (!open.contains(parameter)) return;
    // No SQL has a NUL, so none can write this alias.
    const std::string alias = '\0' + std::to_string(marks.size());
    marks.emplace(alias, Mark{parameter, open.at(parameter)});
    auto constant =
        make_uniq<duckdb::ConstantExpression>(stand_in_for(values.at(parameter).GetValue(), open.at(parameter)));
    constant->SetAlias(alias);
    constant->SetQueryLocation(place->GetQueryLocation());
    place = std::move(constant);
  }).in_statement(statement);
  return marks;
}

}  // namespace lakelet

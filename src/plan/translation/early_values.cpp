#include "plan/translation/early_values.h"

#include <duckdb/function/scalar_macro_function.hpp>
#include <duckdb/function/table_macro_function.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/list.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include "plan/term.h"

namespace lakelet {
namespace {

using duckdb::ParsedExpressionIterator;
using duckdb::QueryNode;
using Slot = duckdb::unique_ptr<duckdb::ParsedExpression>;

Slot as_subquery(Slot value) {
  auto select = make_uniq<duckdb::SelectNode>();
  select->select_list.push_back(std::move(value));
  select->from_table = make_uniq<duckdb::EmptyTableRef>();
  auto subquery = make_uniq<duckdb::SubqueryExpression>();
  subquery->subquery_type = duckdb::SubqueryType::SCALAR;
  subquery->subquery = make_uniq<duckdb::SelectStatement>();
  subquery->subquery->node = std::move(select);
  return subquery;
}

struct Delayer : EarlyValues {
  void visit_query(QueryNode& query) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(
        query, [&](Slot& expression) { visit_subqueries(*expression); },
        [&](duckdb::TableRef& table) { visit_table(table); });
    visit_limits(query);
  }

  void visit_subqueries(duckdb::ParsedExpression& expression) {
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY) {
      visit_query(*expression.Cast<duckdb::SubqueryExpression>().subquery->node);
    }
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::FUNCTION) {
      const std::string name = StringUtil::Lower(expression.Cast<duckdb::FunctionExpression>().function_name);
      if (describes_argument(name) && expression.HasSubquery()) {
        describing_construct = name + "() of a subquery";
      }
    }
    ParsedExpressionIterator::EnumerateChildren(expression,
                                                [&](duckdb::ParsedExpression& child) { visit_subqueries(child); });
  }

  void visit_table(duckdb::TableRef& table) {
    if (table.type == duckdb::TableReferenceType::SUBQUERY) {
      visit_limits(*table.Cast<duckdb::SubqueryRef>().subquery->node);
    } else if (table.type == duckdb::TableReferenceType::TABLE_FUNCTION) {
      visit_arguments(table.Cast<duckdb::TableFunctionRef>().function->Cast<duckdb::FunctionExpression>());
    } else if (table.type == duckdb::TableReferenceType::BASE_TABLE) {
      const auto& at = table.Cast<duckdb::BaseTableRef>().at_clause;
      // Even a constant time names a later version after each commit, until that time has passed.
      if (at && (questions.may_change(*at->ExpressionMutable()) || !StringUtil::CIEquals(at->Unit(), "version"))) {
        fixed_construct = "AT with anything but a constant VERSION";
      }
    }
  }

  void visit_arguments(duckdb::FunctionExpression& call) {
    const std::string name = StringUtil::Lower(call.function_name);
    const bool takes_subqueries = is_one_of(name, {"range", "generate_series", "unnest", "json_each", "json_tree"});
    for (Slot& argument : call.children) {
      if (takes_subqueries) {
        delay(argument);
      } else if (questions.may_change(*argument) && questions.is_built_in(name)) {
        fixed_construct = "the time as an argument of " + name + "()";
      }
    }
  }

  /// DuckDB's iterator walks into these parts of a query, but does not tell when it does.
  void visit_limits(QueryNode& query) {
    const auto delay_both = [&](auto& modifier) {
      delay(modifier.limit);
      delay(modifier.offset);
    };
    for (const auto& modifier : query.modifiers) {
      if (modifier->type == duckdb::ResultModifierType::LIMIT_MODIFIER) {
        delay_both(modifier->Cast<duckdb::LimitModifier>());
      } else if (modifier->type == duckdb::ResultModifierType::LIMIT_PERCENT_MODIFIER) {
        delay_both(modifier->Cast<duckdb::LimitPercentModifier>());
      }
    }
    for (const auto& [name, cte] : query.cte_map.map) visit_limits(*cte->query->node);
    if (query.type == duckdb::QueryNodeType::SET_OPERATION_NODE) {
      for (const auto& part : query.Cast<duckdb::SetOperationNode>().children) visit_limits(*part);
    } else if (query.type == duckdb::QueryNodeType::RECURSIVE_CTE_NODE) {
      visit_limits(*query.Cast<duckdb::RecursiveCTENode>().left);
      visit_limits(*query.Cast<duckdb::RecursiveCTENode>().right);
    }
  }

  void delay(Slot& value) const {
    if (value && questions.may_change(*value)) value = as_subquery(std::move(value));
  }

  const EarlyQuestions& questions;
};

}  // namespace

bool describes_argument(const std::string& function) {
  return is_one_of(function, {"typeof", "pg_typeof", "get_type", "can_cast_implicitly"});
}

EarlyValues delay_early_values(QueryNode& query, const EarlyQuestions& questions) {
  Delayer delayer{{}, questions};
  delayer.visit_query(query);
  return {delayer.fixed_construct, delayer.describing_construct};
}

EarlyValues delay_early_values(duckdb::MacroFunction& macro, const EarlyQuestions& questions) {
  if (macro.type == duckdb::MacroType::TABLE_MACRO)
    return delay_early_values(*macro.Cast<duckdb::TableMacroFunction>().query_node, questions);
  Delayer delayer{{}, questions};
  delayer.visit_subqueries(*macro.Cast<duckdb::ScalarMacroFunction>().expression);
  return {delayer.fixed_construct, delayer.describing_construct};
}

}  // namespace lakelet

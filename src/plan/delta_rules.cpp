#include "plan/delta_rules.h"

#include <duckdb/common/enum_util.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/list.hpp>

#include "plan/translation.h"
#include "query/lake_table.h"

namespace lakelet {
namespace {

using Kind = duckdb::LogicalOperatorType;

void check_scan(const duckdb::LogicalGet& scan) {
  const LakeTable* table = LakeTable::of(scan);
  if (table == nullptr) throw NoDeltaRule(fmt::format("the table function {}()", scan.function.name));
  if (table->pinned()) throw NoDeltaRule(fmt::format("AT, to read a fixed version of {}", table->relation().name));
}

void check_join(const duckdb::LogicalJoin& join) {
  using Type = duckdb::JoinType;
  switch (join.join_type) {
    case Type::INNER:
      return;
    case Type::LEFT:
    case Type::RIGHT:
      throw NoDeltaRule("a LEFT or RIGHT JOIN");
    case Type::OUTER:
      throw NoDeltaRule("a FULL JOIN");
    case Type::SINGLE:
      throw NoDeltaRule("a scalar subquery");
    default:
      throw NoDeltaRule("a semi or anti join, or a subquery under IN, ANY or EXISTS");
  }
}

void check_groups(const duckdb::LogicalAggregate& aggregate) {
  const auto& sets = aggregate.grouping_sets;
  if (sets.size() > 1 || !aggregate.grouping_functions.empty() ||
      (sets.size() == 1 && sets[0].size() != aggregate.groups.size())) {
    throw NoDeltaRule("GROUPING SETS, ROLLUP or CUBE");
  }
  for (const ExpressionPtr& group : aggregate.groups) require_key_type(group->return_type);
}

std::string name_of(Kind kind) {
  switch (kind) {
    case Kind::LOGICAL_WINDOW:
      return "a window function";
    case Kind::LOGICAL_TOP_N:
      return "LIMIT";
    case Kind::LOGICAL_DELIM_JOIN:
    case Kind::LOGICAL_DELIM_GET:
    case Kind::LOGICAL_DEPENDENT_JOIN:
      return "a correlated subquery or a lateral join";
    case Kind::LOGICAL_RECURSIVE_CTE:
      return "a recursive CTE";
    default:
      return duckdb::StringUtil::Replace(duckdb::LogicalOperatorToString(kind), "_", " ");
  }
}

bool is_summable(const LogicalType& type) {
  return type.id() == LogicalTypeId::DOUBLE || type.id() == LogicalTypeId::BOOLEAN ||
         type.id() == LogicalTypeId::DECIMAL || (type.IsIntegral() && type.IsSigned());
}

}  // namespace

void require_delta_rule(duckdb::LogicalOperator& source) {
  switch (source.type) {
    case Kind::LOGICAL_GET:
      return check_scan(source.Cast<duckdb::LogicalGet>());
    case Kind::LOGICAL_COMPARISON_JOIN:
    case Kind::LOGICAL_ANY_JOIN:
      return check_join(source.Cast<duckdb::LogicalJoin>());
    case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY:
      return check_groups(source.Cast<duckdb::LogicalAggregate>());
    case Kind::LOGICAL_UNION:
      if (!source.Cast<duckdb::LogicalSetOperation>().setop_all) throw NoDeltaRule("UNION without ALL");
      return;
    case Kind::LOGICAL_FILTER:
    case Kind::LOGICAL_PROJECTION:
    case Kind::LOGICAL_CROSS_PRODUCT:
    case Kind::LOGICAL_ORDER_BY:
    case Kind::LOGICAL_MATERIALIZED_CTE:
    case Kind::LOGICAL_CTE_REF:
    case Kind::LOGICAL_EXPRESSION_GET:
    case Kind::LOGICAL_DUMMY_SCAN:
    case Kind::LOGICAL_EMPTY_RESULT:
      return;
    default:
      throw NoDeltaRule(name_of(source.type));
  }
}

void require_key_type(const LogicalType& type) {
  // One VARIANT value has many encodings.
  if (duckdb::TypeVisitor::Contains(type, LogicalTypeId::VARIANT)) throw NoDeltaRule("a VARIANT as a key");
}

std::pair<AggregateFunction, ExpressionPtr> linear_aggregate(const duckdb::BoundAggregateExpression& call) {
  const std::string& name = call.function.name;
  if (call.IsDistinct()) throw NoDeltaRule(fmt::format("{}(DISTINCT ...)", name));
  AggregateFunction function = AggregateFunction::count;
  if (name == "sum" || name == "avg" || name == "mean") {
    function = name == "sum" ? AggregateFunction::sum : AggregateFunction::avg;
    const LogicalType& type = call.children.at(0)->return_type;
    if (!is_summable(type)) throw NoDeltaRule(fmt::format("{}() of {}", name, type.ToString()));
  } else if (name == "first") {
    throw NoDeltaRule("first(), which a scalar subquery and a collated group key also need");
  } else if (name != "count" && name != "count_star") {
    throw NoDeltaRule(fmt::format("the aggregate {}()", name));
  }
  if (call.children.empty() && !call.filter) return {AggregateFunction::count_rows, nullptr};

  ExpressionPtr argument = call.children.empty()
                               ? duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(true))
                               : call.children[0]->Copy();
  if (call.filter) {
    auto null = duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(argument->return_type));
    argument =
        duckdb::make_uniq<duckdb::BoundCaseExpression>(call.filter->Copy(), std::move(argument), std::move(null));
  }
  return {function, std::move(argument)};
}

}  // namespace lakelet

#include "views/view_time.h"

#include "base/scope_exit.h"
#include "columnar/expressions/lambdas.h"
#include "plan/retirement/time_functions.h"
#include "plan/translation/bound_query.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

/// Finds the largest expressions that depend on the time and on no row.
class TimeValues {
 public:
  explicit TimeValues(ClientContext& context) : context_(context) {}

  void add_all(LogicalOperator& plan) {
    duckdb::LogicalOperatorVisitor::EnumerateExpressions(plan, [&](ExpressionPtr* expression) { add(**expression); });
    for (const auto& child : plan.children) add_all(*child);
  }

  void add(const Expression& expression) {
    if (visit(expression) == Needs::time) values_.emplace_back(expression);
  }

  const Terms& values() const { return values_; }

 private:
  enum class Needs : std::uint8_t { nothing, time, rows };

  Needs visit(const Expression& expression) {
    using enum duckdb::ExpressionClass;
    const duckdb::ExpressionClass kind = expression.GetExpressionClass();
    const bool reads_rows = kind == BOUND_COLUMN_REF || kind == BOUND_REF || kind == BOUND_AGGREGATE ||
                            kind == BOUND_WINDOW || kind == BOUND_UNNEST;
    Needs needs = reads_rows ? Needs::rows : Needs::nothing;
    Terms timed_parts;
    if (kind == BOUND_FUNCTION) {
      const auto& function = expression.Cast<duckdb::BoundFunctionExpression>();
      if (stability_of(function) == Stability::time) {
        needs = Needs::time;
        // Of those that take an argument, age(x) is the age at today's midnight.
        timed_parts.push_back(call(context_, function.function.name == "age" ? "today" : "now", {}));
      }
      if (const duckdb::ListLambdaBindData* lambda = lambda_of(function)) {
        needs = Needs::rows;
        add(*lambda->lambda_expr);
      }
    }
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) {
      const Needs of_child = visit(child);
      if (of_child == Needs::time) timed_parts.emplace_back(child);
      needs = std::max(needs, of_child);
    });
    if (needs == Needs::rows) values_ = values_ + timed_parts;
    return needs;
  }

  ClientContext& context_;
  Terms values_;
};

/// DuckDB's functions for the local time keep the time at which they were bound.
ExpressionPtr bound_anew(ClientContext& context, const Term& value) {
  ExpressionPtr copy = value.copy();
  const std::function<void(ExpressionPtr&)> visit = [&](ExpressionPtr& part) {
    duckdb::ExpressionIterator::EnumerateChildren(*part, visit);
    const auto* local = call_of(*part, {"current_localtime", "current_localtimestamp"});
    if (local != nullptr) part = call(context, local->function.name, {}).copy();
  };
  visit(copy);
  return copy;
}

}  // namespace

Terms time_values_in(ClientContext& context, const Expression& expression) {
  TimeValues values(context);
  values.add(expression);
  return values.values();
}

bool differ_between(Connection& connection, const Terms& values, Timestamp one, Timestamp other, Timestamp now) {
  // Text also tells apart what SQL calls equal, such as a month and 30 days.
  const auto texts_at = [&](Timestamp time) {
    connection.set_time(time);
    std::vector<std::string> texts;
    for (const Term& value : values) {
      texts.push_back(duckdb::ExpressionExecutor::EvaluateScalar(connection.context(),
                                                                 *bound_anew(connection.context(), value), true)
                          .ToSQLString());
    }
    return texts;
  };
  const ScopeExit returning([&] { connection.set_time(now); });
  try {
    return texts_at(one) != texts_at(other);
  } catch (const duckdb::Exception&) {
    return true;  // The query itself may never evaluate that value, as in a branch of a CASE.
  }
}

bool has_time_moved(Session& session, const ViewSpecification& view, Timestamp then, Timestamp now) {
  Connection& connection = session.connection();
  apply_view_settings(view.settings, now, connection);
  if (then == now) return false;
  const BoundQuery query = bind_query(connection, view.sql());
  // The binder has worked out a value and left no trace of how.
  if (!query.fixed_construct.empty()) return true;
  TimeValues values(connection.context());
  values.add_all(*query.plan);
  return differ_between(connection, values.values(), then, now, now);
}

}  // namespace lakelet

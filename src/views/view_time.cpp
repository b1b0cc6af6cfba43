#include "views/view_time.h"

#include "base/scope_exit.h"
#include "plan/term.h"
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

  /// As text, which also tells apart what SQL calls equal, such as a month and 30 days.
  std::vector<std::string> evaluate() const {
    std::vector<std::string> texts;
    for (const Term& value : values_) {
      texts.push_back(duckdb::ExpressionExecutor::EvaluateScalar(context_, *value, true).ToSQLString());
    }
    return texts;
  }

 private:
  enum class Needs : std::uint8_t { nothing, time, rows };

  void add(const Expression& expression) {
    if (visit(expression) == Needs::time) values_.emplace_back(expression);
  }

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

}  // namespace

bool has_time_moved(Session& session, const ViewSpecification& view, Timestamp then, Timestamp now) {
  Connection& connection = session.connection();
  apply_view_settings(view.settings, now, connection);
  if (then == now) return false;
  const BoundQuery query = bind_query(connection, view.sql());
  // The binder has worked out a value and left no trace of how.
  if (!query.fixed_construct.empty()) return true;
  TimeValues values(connection.context());
  values.add_all(*query.plan);
  const ScopeExit returning([&] { connection.set_time(now); });
  try {
    const std::vector<std::string> current = values.evaluate();
    connection.set_time(then);
    return values.evaluate() != current;
  } catch (const duckdb::Exception&) {
    return true;  // The query itself may never evaluate that value, as in a branch of a CASE.
  }
}

}  // namespace lakelet

#include "query/parameters/slots.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_parameter_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>

#include "query/function_stability.h"

namespace lakelet {
namespace {

using duckdb::BoundConstantExpression;
using duckdb::BoundParameterExpression;

class SlotExpression final : public BoundParameterExpression {
 public:
  SlotExpression(const std::string& name, duckdb::shared_ptr<duckdb::BoundParameterData> result)
      : BoundParameterExpression(name) {
    return_type = result->return_type;
    parameter_data = std::move(result);
  }

  /// DuckDB gives up on a plan that filters a scan by a parameter, and carries no such filter across a join.
  bool HasParameter() const override { return false; }

  ExpressionPtr Copy() const override {
    auto copy = make_uniq<SlotExpression>(identifier, parameter_data);
    copy->CopyProperties(*this);
    return copy;
  }

  /// DuckDB copies a plan by serialising it, and that copy would keep the value of today.
  void Serialize(duckdb::Serializer& /*serializer*/) const override {
    throw duckdb::NotImplementedException("a slot cannot be serialised");
  }
};

bool reads_time(const Expression& expression) {
  bool does = expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION &&
              stability_of(expression.Cast<duckdb::BoundFunctionExpression>()) == Stability::time;
  duckdb::ExpressionIterator::EnumerateChildren(expression,
                                                [&](const Expression& child) { does = does || reads_time(child); });
  return does;
}

/// DuckDB turns `x + 100 > 5` into `x > -95`, and `x::TINYINT = 5` into `x = 5`, which cannot overflow. With a slot in
/// place of a constant it would not, and the statement could fail on a row that it used to accept.
bool has_operand_to_solve_for(const Expression& test) {
  const auto is_solvable = [](const Expression& operand) {
    if (operand.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) return operand.CanThrow();
    if (operand.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return false;
    const auto& call = operand.Cast<duckdb::BoundFunctionExpression>();
    return call.return_type.IsIntegral() && is_open_operator(call.function.name) &&
           std::ranges::any_of(call.children, [](const ExpressionPtr& child) { return child->IsScalar(); });
  };
  const ExpressionType kind = test.GetExpressionType();
  if (test.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COMPARISON && kind != ExpressionType::COMPARE_IN &&
      kind != ExpressionType::COMPARE_NOT_IN) {
    return false;
  }
  bool has_one = false;
  duckdb::ExpressionIterator::EnumerateChildren(
      test, [&](const Expression& operand) { has_one = has_one || (!operand.IsScalar() && is_solvable(operand)); });
  return has_one;
}

}  // namespace

bool Slots::put_into(LogicalOperator& plan, const Marks& marks) {
  if (!put_into_operators(plan, marks)) return false;
  // A constant that is gone has been used up by the binder.
  std::set<std::string> found;
  for (const Slot& slot : slots_) {
    for (const auto& [constant, mark] : slot.inputs) found.insert(constant->GetAlias());
  }
  return found.size() == marks.size();
}

bool Slots::put_into_operators(LogicalOperator& plan, const Marks& marks) {
  bool fits = std::ranges::all_of(plan.children, [&](const auto& child) { return put_into_operators(*child, marks); });
  const bool is_filter = plan.type == duckdb::LogicalOperatorType::LOGICAL_FILTER;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](ExpressionPtr* place) { fits = fits && put_into_expression(*place, marks, is_filter); });
  return fits;
}

bool Slots::put_into_expression(ExpressionPtr& place, const Marks& marks, bool is_condition) {
  if (!place->IsFoldable()) {
    const bool has_conditions = place->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONJUNCTION;
    bool fits = true;
    duckdb::ExpressionIterator::EnumerateChildren(
        *place, [&](ExpressionPtr& child) { fits = fits && put_into_expression(child, marks, has_conditions); });
    return fits && !(has_operand_to_solve_for(*place) && has_slots(*place));
  }
  Slot slot;
  duckdb::ExpressionIterator::VisitExpressionMutable<BoundConstantExpression>(
      place, [&](BoundConstantExpression& constant, ExpressionPtr& /*place*/) {
        if (const auto mark = marks.find(constant.GetAlias()); mark != marks.end())
          slot.inputs.emplace_back(&constant, mark->second);
      });
  if (slot.inputs.empty() && !reads_time(*place)) return true;
  // In `? = 0 OR id = ?`, the first value decides whether a scan or the key index is the way.
  if (is_condition) return false;
  const LogicalType& type = place->return_type;
  slot.result = duckdb::make_shared_ptr<duckdb::BoundParameterData>(duckdb::Value(type), type);
  slot.formula = std::exchange(place, make_uniq<SlotExpression>(std::to_string(slots_.size()), slot.result));
  slots_.push_back(std::move(slot));
  return true;
}

bool Slots::fill(ClientContext& context, const Parameters& values) {
  for (Slot& slot : slots_) {
    ExpressionPtr stored;
    for (const auto& [constant, mark] : slot.inputs) {
      const duckdb::Value& value = values.at(mark.parameter).GetValue();
      if (mark.openness == Openness::one_type) {
        constant->value = value;
      } else {
        stored = duckdb::BoundCastExpression::AddCastToType(context, make_uniq<BoundConstantExpression>(value),
                                                            slot.formula->return_type);
      }
    }
    duckdb::Value result;
    if (!duckdb::ExpressionExecutor::TryEvaluateScalar(context, stored ? *stored : *slot.formula, result)) return false;
    // The binder drops a call that has a NULL among its arguments, and the result may then get another type.
    if (result.IsNull() && !stored) return false;
    slot.result->SetValue(std::move(result));
  }
  return true;
}

void Slots::clear() {
  for (Slot& slot : slots_) {
    for (const auto& [constant, mark] : slot.inputs) constant->value = duckdb::Value();
    slot.result->SetValue(duckdb::Value());
  }
}

bool has_slots(const Expression& expression) {
  bool has_any = false;
  duckdb::ExpressionIterator::VisitExpression<BoundParameterExpression>(
      expression, [&](const BoundParameterExpression& /*slot*/) { has_any = true; });
  return has_any;
}

ExpressionPtr with_slots_filled(const Expression& expression) {
  ExpressionPtr copy = expression.Copy();
  duckdb::ExpressionIterator::VisitExpressionMutable<BoundParameterExpression>(
      copy, [](BoundParameterExpression& slot, ExpressionPtr& place) {
        place = make_uniq<BoundConstantExpression>(slot.parameter_data->GetValue());
      });
  return copy;
}

}  // namespace lakelet

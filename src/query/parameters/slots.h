// The values in a plan that differ from one execution to the next.
//
// A slot takes the place of a whole expression that DuckDB would fold into a constant, and that has an open parameter
// or the time in it. The optimizers know nothing of its value, so what they make of the plan is right for any.
#pragma once

#include <duckdb/planner/expression/bound_constant_expression.hpp>

#include "query/parameters/open_parameters.h"

namespace lakelet {

class Slots {
 public:
  /// Puts slots into a plan that is bound but not optimized. Returns false if it then would not do for all values.
  bool put_into(LogicalOperator& plan, const Marks& marks);

  /// Computes the slots for one execution. Returns false if the statement has to be planned for these very values,
  /// such as an integer that does not fit the column that it is compared with.
  bool fill(ClientContext& context, const Parameters& values);
  /// Lets go of the values, which may be large.
  void clear();

 private:
  struct Slot {
    ExpressionPtr formula;
    /// The constants of `formula` that stand for parameters.
    std::vector<std::pair<duckdb::BoundConstantExpression*, Mark>> inputs;
    duckdb::shared_ptr<duckdb::BoundParameterData> result;
  };

  bool put_into_operators(LogicalOperator& plan, const Marks& marks);
  bool put_into_expression(ExpressionPtr& place, const Marks& marks, bool is_condition);

  std::vector<Slot> slots_;
};

bool has_slots(const Expression& expression);
/// Gives a copy in which the present values of the slots are constants.
ExpressionPtr with_slots_filled(const Expression& expression);

}  // namespace lakelet

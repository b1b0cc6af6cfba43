// The order that list() and string_agg() get where the query leaves it open.
//
// It is the order of the values that are collected, so it depends on nothing but the group's own rows. It is written
// into each call as an ORDER BY, because DuckDB's threads would not keep the order in which the rows are handed over.
#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include "plan/term.h"

namespace lakelet {

using Orders = duckdb::vector<duckdb::BoundOrderByNode>;

void append_orders(Orders& orders, const Orders& more);
void append_orders(Orders& orders, const Terms& ascending);

/// Whether the aggregate function of that name gives all its values, in the order of their rows.
bool collects_rows(const std::string& function);

/// A call in a GROUP BY, or over a window's whole partition, of an aggregate that takes the rows as they come.
class UnorderedCall {
 public:
  /// Returns nothing for any other expression of `source`, and for a call whose rows all have the same value.
  static std::optional<UnorderedCall> of(const LogicalOperator& source, Expression& call);

  const std::string& function() const { return *function_; }
  bool is_distinct() const { return is_distinct_; }
  Term value() const { return *value_; }

  void set_order(Orders orders) const;
  /// A DISTINCT call can have no other order, since DuckDB would take the distinct pairs of the value and the key.
  /// Returns false, and does nothing, if the value has floats: DuckDB would read -0.0 back from the key as 0.0.
  bool order_by_value() const;

 private:
  UnorderedCall(Expression& call, const std::string& function, const Expression& value, bool is_distinct)
      : call_(&call), function_(&function), value_(&value), is_distinct_(is_distinct) {}

  Expression* call_;
  const std::string* function_;
  const Expression* value_;
  bool is_distinct_;
};

/// The order that these expressions of `source` share, so that their lists line up and first() gives a list's first
/// item. Only rows with the same values tie in it. Returns nothing if none of them collects rows.
std::optional<Orders> stable_order(ClientContext& context, const LogicalOperator& source, const Terms& calls);

}  // namespace lakelet

// How each kind of operator passes doubts on, and which doubts its own ties add.
#pragma once

#include <duckdb/planner/operator/logical_aggregate.hpp>

#include "views/ties/answers.h"

namespace lakelet {

/// Rewrites a bound plan, which must have no projection maps, into one for all its possible answers.
Answers possible_answers(TieAnalysis& analysis, OperatorPtr plan);

/// With `ignores_order`, the aggregates' order of rows is known not to show in the query's result.
Answers aggregate_answers(duckdb::LogicalAggregate& source, Answers input, bool ignores_order = false);
Answers join_answers(OperatorPtr source, Answers left, Answers right);
/// Gives the result of the query's window function. It may change `rows`' cells too.
Cell window_answer(const duckdb::BoundWindowExpression& source, Answers& rows);

/// Whether the order of its rows can change the result of that aggregate.
bool depends_on_row_order(const std::string& function);

/// The groups of rows that are equal in some keys.
class Peers {
 public:
  Peers(Answers& rows, Terms keys);

  Term is_tied() const;
  /// Whether the group is too large for its values to be listed in each of its rows.
  Term is_crowded() const;
  /// The values of the row's group. NULL if that is crowded.
  Term list(const Term& value) const;
  Term anywhere(const Term& flag) const { return rows_.anywhere(flag, keys_); }
  /// In the rows that have the flag, leaves open all but the keys: the row then stands for any one of its group.
  void leave_open_if(const Term& flag) const;

 private:
  Answers& rows_;
  Terms keys_;
  Term count_;
};

/// A call of row_number().
Term row_number_over(const Terms& partition, const duckdb::vector<duckdb::BoundOrderByNode>& orders);

}  // namespace lakelet

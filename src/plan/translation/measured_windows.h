// The window functions that are a measure of their frame, which one operator keeps at the cost of the change.
#pragma once

#include "plan/translation/builder.h"
#include "plan/translation/frames.h"

namespace lakelet {

/// A WindowCall whose columns are still terms.
struct MeasuredCall {
  FrameTerms frame;
  LogicalType type;
  Measure measure{};
  AggregateFunction function = AggregateFunction::count_rows;
  std::optional<Term> value{};
  std::optional<Term> rank{};
};

/// Returns nothing if the function or its frame has no measure.
std::optional<MeasuredCall> as_measured(ClientContext& context, const duckdb::BoundWindowExpression& window);

/// Adds the results of `calls` as the columns `names`, and keeps those `needed`. The calls must all have one partition
/// and one order, and `measures` has what `as_measured` gave for each.
Rows measure_windows(Builder& builder, Rows input, const Terms& calls, const std::vector<MeasuredCall>& measures,
                     const Terms& names, const Terms& needed);

}  // namespace lakelet

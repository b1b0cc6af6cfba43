// Works out which rows around its own a window function's result depends on.
#pragma once

#include "plan/plan.h"
#include "plan/term.h"

namespace lakelet {

/// A frame's edge whose column is still a term. There is no `value` if it is the row's own sort key.
struct EdgeTerm {
  FrameEdge edge{};
  std::optional<Term> value{};
};

struct FrameTerms {
  EdgeTerm start;
  EdgeTerm end;

  bool is_whole_partition() const { return !start.edge.is_bounded() && !end.edge.is_bounded(); }
};

/// Returns the call's frame, unless that counts GROUPS or has an offset that is not constant. It ignores EXCLUDE.
std::optional<FrameTerms> frame_terms(ClientContext& context, const duckdb::BoundWindowExpression& window);
/// Returns the value of a constant number of rows.
std::optional<std::int64_t> constant_rows(ClientContext& context, const Expression& expression);

/// So many steps back and ahead, among the rows of a partition in some order.
struct Neighbourhood {
  Terms partition;
  Term order;
  /// Whether a step passes all the rows that are equal in `order`, or one row.
  bool by_peers = false;
  std::uint64_t back = 0;
  std::uint64_t ahead = 0;
};

/// Returns the rows that the call looks at, or nothing if no constant bounds them.
std::optional<Neighbourhood> neighbourhood_of(ClientContext& context, const duckdb::BoundWindowExpression& window);

}  // namespace lakelet

// Narrows a failure down to the part of a query that throws.
#pragma once

#include "views/failures/probed_query.h"

namespace lakelet {

struct Culprit {
  /// What the message calls the expression, such as "column days".
  std::string label;
  /// What is wrong, such as `"two" is not an INTEGER`.
  std::string problem;
  std::string hint;
  /// The columns whose values make it throw.
  Terms columns;
};

/// Finds the innermost part of a probe's expression that throws on the caught row.
Culprit find_culprit(ClientContext& context, const Catch& caught);

/// Whether the bare message is that of an aggregate's total or of a subquery's row count, which no one row causes.
bool is_about_many_rows(const std::string& message);

/// Whether the bare message is one that this aggregate gives when its total is out of range.
bool may_have_overflowed(const Expression& aggregate, const std::string& message);

/// Picks the suspects that the bare message points to, for when no row has been found. If it points to none, it could
/// be any of them.
std::vector<Suspect> likely_suspects(const std::vector<Suspect>& suspects, const std::string& message);

}  // namespace lakelet

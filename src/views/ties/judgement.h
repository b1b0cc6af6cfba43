// Decides whether ties explain why a view's rows differ from those that DuckDB gave for its query.
// Listing the outcomes of all ties at once would multiply them. So the query runs once with every tie left open, and
// once more for each place that picks among tied rows, with that place's outcomes listed.
#pragma once

#include "query/session.h"

namespace lakelet {

enum class Verdict : std::uint8_t {
  /// Some outcome of the ties gives the view's rows, as far as they can be followed.
  explained,
  wrong,
  /// Ties occur, and every analysis met an operator through which it cannot follow them.
  undecided,
};

/// `snapshot` has the view, and its inputs as it read them. `differences` has the view's columns and a weight. If the
/// view is wrong, it keeps only the rows that no outcome of the ties explains.
Verdict judge_ties(const DatabasePtr& database, const SnapshotPtr& snapshot, const Relation& view,
                   BufferedRows& differences);

}  // namespace lakelet

// The column that a view's `arrives_within` names.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

struct BoundedColumn {
  /// The position of its table among the view's inputs.
  std::size_t input = 0;
  Field field;
};

/// Returns nothing if the view has no `arrives_within`. Throws InvalidInputError unless that names a date or a
/// timestamp of one of `inputs`, with a delay that is not negative.
std::optional<BoundedColumn> find_bounded_column(const Snapshot& snapshot, const ViewSpecification& view,
                                                 const std::vector<ViewInput>& inputs);

/// Parses a text such as "2 days". Returns nothing for any other text, and for months, which have no fixed length.
std::optional<std::chrono::microseconds> parse_delay(const std::string& text);

}  // namespace lakelet

// Finds rows that add up the others, which would double every sum if they were read as data.
#pragma once

#include "formats/grid/grid.h"

namespace lakelet {

/// Such as "Total", "Grand total:" or "Total Q2".
bool may_label_total(ByteView cell);

/// Reads all of `grid`, which has that many rows. Gives the line of the last one if that says it is the total, and is.
/// InvalidInputError for any other row that may be a total.
std::optional<std::uint64_t> find_total(const FileSettings& settings, const SourceFile& file, Grid& grid,
                                        const std::vector<ColumnSpelling>& spellings, std::uint64_t rows);

}  // namespace lakelet

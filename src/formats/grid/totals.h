// Finds rows that add up the others, which would double every sum if they were read as data.
#pragma once

#include "formats/grid/grid.h"

namespace lakelet {

/// Whether a cell could label a total, as "Total", "Grand total:" and "Total Q2" do.
bool may_label_total(ByteView cell);

/// Reads all of `grid`, which has that many rows. Returns the last row's line if it is labelled as the total and adds
/// up. Throws InvalidInputError for any other row that may be a total.
std::optional<std::uint64_t> find_total(const FileSettings& settings, const SourceFile& file, Grid& grid,
                                        const std::vector<ColumnSpelling>& spellings, std::uint64_t rows);

}  // namespace lakelet

// Row ids, and the provisional ones that objects hold when they are written before their commit.
#pragma once

#include <cstdint>

namespace lakelet {

using RowId = std::uint64_t;

/// A transaction numbers its new rows from here. Its record says which id this one became, so that a rebase rewrites
/// no object. Both before and after, they sort above every id that the transaction could have seen.
constexpr RowId first_provisional_row_id = RowId{1} << 62;

constexpr RowId resolve_row_id(RowId id, RowId base) {
  return id >= first_provisional_row_id ? id - first_provisional_row_id + base : id;
}

}  // namespace lakelet

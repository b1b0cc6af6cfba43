// Which types hold which of the values that a survey has found.
#pragma once

#include "formats/shape.h"

namespace lakelet {

using Looks = std::vector<Look>;

std::uint64_t count_of(const Shape& shape, const Looks& looks);

/// Those that were seen, apart from `expected` and from `missing`, which any column takes.
Looks other_looks(const Shape& shape, const Looks& expected);

/// The looks that a column of the type holds as they are, if it has room for their digits.
Looks looks_held_by(const LogicalType& type);
bool has_room(const LogicalType& type, const Shape& shape);

/// The widest, so that later values have room. None if they are more than any holds.
std::optional<LogicalType> decimal_for(const Digits& digits);

}  // namespace lakelet

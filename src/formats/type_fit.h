// Decides whether the values that a survey has found in files fit a type. Sources and `load` both ask here.
#pragma once

#include "formats/shape.h"

namespace lakelet {

using Looks = std::vector<Look>;

/// Counts the values that have one of those looks.
std::uint64_t count_of(const Shape& shape, const Looks& looks);

/// Returns the looks that the values have, apart from `expected` and from `missing`, which any column takes.
Looks other_looks(const Shape& shape, const Looks& expected);

/// The looks that a column of the type holds as they are, if it has room for their digits.
Looks looks_held_by(const LogicalType& type);
/// Whether the type keeps all the digits of the values.
bool has_room(const LogicalType& type, const Shape& shape);

/// Whether a value of that look calls for a wider type than `type`, as opposed to being a mistake in such a column.
bool widens_for(const LogicalType& type, Look look);

/// Returns a DECIMAL for those digits, as wide as can be so that later values have room. Nothing if none holds them.
std::optional<LogicalType> decimal_for(const Digits& digits);

/// Values that a column must refuse, and a type that would hold them.
struct UnfitValues {
  const Occurrences& values;
  /// The words between the value and the column's type in a message, such as "would lose digits as".
  const char* problem;
  LogicalType better;
};

/// Finds values that a cast to a numeric type would take although they are of another kind, such as codes.
std::optional<UnfitValues> find_unfit_values(const LogicalType& type, const Shape& shape);

}  // namespace lakelet

// The JSON library casts any number to the integer that is asked for: 1.5 reads as 1, and 1e300 as anything.
#pragma once

#include "base/json.h"

namespace lakelet {

/// Whether `json` has a number that is not an integer, at any depth. Members named in `except` are skipped.
inline bool has_fraction(const Json& json, std::initializer_list<ByteView> except = {}) {
  if (!json.is_structured()) return json.is_number_float();
  for (auto part = json.begin(); part != json.end(); ++part) {
    if (has_fraction(*part, except) && (json.is_array() || std::ranges::count(except, part.key()) == 0)) return true;
  }
  return false;
}

}  // namespace lakelet

// An enumeration as one of a list of words, given in the order of its values.
#pragma once

#include <fmt/format.h>

#include <array>

#include "base/json.h"
#include "lakelet/error.h"

namespace lakelet {

template <class Choice, std::size_t Count>
Json choice_to_json(Choice choice, const std::array<const char*, Count>& words) {
  return words.at(static_cast<std::size_t>(choice));
}

template <class Choice, std::size_t Count>
Choice choice_from_json(const Json& json, const std::array<const char*, Count>& words) {
  for (std::size_t i = 0; i < Count; ++i) {
    if (json.get_ref<const std::string&>() == words[i]) return static_cast<Choice>(i);
  }
  throw UnsupportedError(fmt::format("the lake uses {}, which this release does not know", json.dump()),
                         "upgrade Lakelet");
}

}  // namespace lakelet

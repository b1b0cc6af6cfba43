// Keeps a short list free of repeats, in the order in which its items came.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace lakelet {

/// Adds `item` to `items` unless it is there, and returns its position.
template <typename Item>
std::size_t add_once(const Item& item, std::vector<Item>& items) {
  const auto position = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (position == items.size()) items.push_back(item);
  return position;
}

}  // namespace lakelet

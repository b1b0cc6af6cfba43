// Deals fragments out among several readers that never meet. Each must be offered the same lists in the same order.
#pragma once

#include "table/fragment.h"

namespace lakelet {

class FragmentShare {
 public:
  FragmentShare(std::size_t reader, std::size_t readers) : reader_(reader), rows_(readers) {}

  /// Each fragment goes to the reader that has the fewest rows so far.
  Fragments take(const Fragments& fragments) {
    Fragments own;
    for (const FragmentPtr& fragment : fragments) {
      const auto least = std::ranges::min_element(rows_);
      *least += fragment->rows;
      if (least == rows_.begin() + static_cast<std::ptrdiff_t>(reader_)) own.push_back(fragment);
    }
    return own;
  }

 private:
  std::size_t reader_;
  std::vector<std::uint64_t> rows_;
};

}  // namespace lakelet

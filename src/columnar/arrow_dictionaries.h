// DuckDB misplaces the NULLs of a dictionary inside a list, and crashes on one inside an array. So a dictionary that is
// nested in a column is written out before DuckDB sees it.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "base/bytes.h"
#include "lakelet/arrow.h"

namespace lakelet {

/// Holds copies of Arrow's structures. They borrow all other buffers from the originals, and are never released.
class ExpandedDictionaries {
 public:
  /// Both take a table. UnsupportedError for a nested dictionary of anything but text or bytes.
  ArrowSchema expand(const ArrowSchema& table);
  ArrowArray expand(const ArrowSchema& table, const ArrowArray& batch);

 private:
  struct Strings {
    std::vector<std::uint8_t> validity;
    std::vector<std::int64_t> offsets{0};
    Bytes text;
    std::array<const void*, 3> buffers{};
  };

  ArrowSchema expand(const ArrowSchema& type, int depth);
  ArrowArray expand(const ArrowSchema& type, const ArrowArray& values, int depth);

  std::deque<ArrowSchema> schemas_;
  std::deque<std::vector<ArrowSchema*>> schema_children_;
  std::deque<ArrowArray> arrays_;
  std::deque<std::vector<ArrowArray*>> array_children_;
  std::deque<Strings> strings_;
};

}  // namespace lakelet

// A compressed set of row ids.
#pragma once

#include <roaring/roaring64.h>

#include <cstdint>
#include <memory>

#include "base/row_id.h"

namespace lakelet {

class RowIdSet {
 public:
  /// Whether it was new.
  bool add(RowId id) { return roaring64_bitmap_add_checked(ids_.get(), id); }
  void add_range(RowId first, RowId last) { roaring64_bitmap_add_range_closed(ids_.get(), first, last); }
  void add_all(const RowIdSet& other) { roaring64_bitmap_or_inplace(ids_.get(), other.ids_.get()); }

  bool contains(RowId id) const { return roaring64_bitmap_contains(ids_.get(), id); }
  bool intersects(const RowIdSet& other) const { return roaring64_bitmap_intersect(ids_.get(), other.ids_.get()); }
  bool intersects(RowId first, RowId last) const {
    return roaring64_bitmap_intersect_with_range(ids_.get(), first, last + 1);
  }
  bool empty() const { return roaring64_bitmap_is_empty(ids_.get()); }
  std::uint64_t size() const { return roaring64_bitmap_get_cardinality(ids_.get()); }

  /// Visits those from `first` to `last`, in order.
  template <class Visit>
  void for_each(RowId first, RowId last, Visit visit) const {
    const std::unique_ptr<roaring64_iterator_t, Free> at(roaring64_iterator_create(ids_.get()));
    for (bool more = roaring64_iterator_move_equalorlarger(at.get(), first);
         more && roaring64_iterator_value(at.get()) <= last; more = roaring64_iterator_advance(at.get())) {
      visit(roaring64_iterator_value(at.get()));
    }
  }

 private:
  struct Free {
    void operator()(roaring64_bitmap_t* ids) const { roaring64_bitmap_free(ids); }
    void operator()(roaring64_iterator_t* at) const { roaring64_iterator_free(at); }
  };
  std::unique_ptr<roaring64_bitmap_t, Free> ids_{roaring64_bitmap_create()};
};

}  // namespace lakelet

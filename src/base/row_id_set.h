// A compressed set of row ids.
#pragma once

#include <roaring/roaring64.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/row_id.h"

namespace lakelet {

class RowIdSet {
 public:
  RowIdSet() : ids_(roaring64_bitmap_create()) {}
  RowIdSet(const RowIdSet& other) : ids_(roaring64_bitmap_copy(other.ids_.get())) {}
  RowIdSet(RowIdSet&&) noexcept = default;
  RowIdSet& operator=(RowIdSet&&) noexcept = default;

  /// Returns whether the id was new.
  bool add(RowId id) { return roaring64_bitmap_add_checked(ids_.get(), id); }
  void add_range(RowId first, RowId last) { roaring64_bitmap_add_range_closed(ids_.get(), first, last); }
  void add_all(std::span<const RowId> ids) { roaring64_bitmap_add_many(ids_.get(), ids.size(), ids.data()); }
  void add_all(const RowIdSet& other) { roaring64_bitmap_or_inplace(ids_.get(), other.ids_.get()); }

  RowIdSet operator&(const RowIdSet& other) const {
    return RowIdSet(roaring64_bitmap_and(ids_.get(), other.ids_.get()));
  }
  RowIdSet operator-(const RowIdSet& other) const {
    return RowIdSet(roaring64_bitmap_andnot(ids_.get(), other.ids_.get()));
  }

  bool contains(RowId id) const { return roaring64_bitmap_contains(ids_.get(), id); }
  bool intersects(const RowIdSet& other) const { return roaring64_bitmap_intersect(ids_.get(), other.ids_.get()); }
  bool intersects(RowId first, RowId last) const {
    return roaring64_bitmap_intersect_with_range(ids_.get(), first, last + 1);
  }
  bool empty() const { return roaring64_bitmap_is_empty(ids_.get()); }
  std::uint64_t size() const { return roaring64_bitmap_get_cardinality(ids_.get()); }
  std::uint64_t count(RowId first, RowId last) const {
    return roaring64_bitmap_range_closed_cardinality(ids_.get(), first, last);
  }
  /// `least` and `greatest` need a set that is not empty.
  RowId least() const { return roaring64_bitmap_minimum(ids_.get()); }
  RowId greatest() const { return roaring64_bitmap_maximum(ids_.get()); }
  /// Counts the ids up to and including `id`.
  std::uint64_t rank(RowId id) const { return roaring64_bitmap_rank(ids_.get(), id); }
  /// Returns the ids in ascending order.
  std::vector<RowId> to_vector() const;

  /// Visits the ids from `first` to `last`, in order.
  template <class Visit>
  void for_each(RowId first, RowId last, Visit visit) const {
    const std::unique_ptr<roaring64_iterator_t, Free> at(roaring64_iterator_create(ids_.get()));
    for (bool more = roaring64_iterator_move_equalorlarger(at.get(), first);
         more && roaring64_iterator_value(at.get()) <= last; more = roaring64_iterator_advance(at.get())) {
      visit(roaring64_iterator_value(at.get()));
    }
  }

  /// Writes the size as a varint, then the set in Roaring's portable 64-bit format.
  void write(ByteBuffer& out);
  /// Reads what `write` wrote, and moves `at` past it.
  static RowIdSet read(const char*& at);

 private:
  struct Free {
    void operator()(roaring64_bitmap_t* ids) const { roaring64_bitmap_free(ids); }
    void operator()(roaring64_iterator_t* at) const { roaring64_iterator_free(at); }
  };

  explicit RowIdSet(roaring64_bitmap_t* ids) : ids_(ids) {}

  std::unique_ptr<roaring64_bitmap_t, Free> ids_;
};

/// Tests ids that come in no order against a set. Most of those that are not in it cost one bit test.
class RowIdProbe {
 public:
  explicit RowIdProbe(const RowIdSet& ids);

  /// The ids, in ascending order.
  const std::vector<RowId>& ids() const { return ids_; }
  /// Returns the position of `id` in `ids()`, if it is there.
  std::optional<std::size_t> find(RowId id) const {
    if (!maybe_[id & (maybe_.size() - 1)]) return std::nullopt;
    const auto found = std::ranges::lower_bound(ids_, id);
    if (found == ids_.end() || *found != id) return std::nullopt;
    return static_cast<std::size_t>(found - ids_.begin());
  }

 private:
  std::vector<RowId> ids_;
  std::vector<bool> maybe_;
};

}  // namespace lakelet

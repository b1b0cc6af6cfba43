// Folds a table's inserts, updates and deletes into the last state of each key, in a sort that spills.
//
// An update lacks the large values that it left alone, so it needs the row's earlier states. If it also changes the
// key, those are under another key. Such a row stays filed under its first key, its home, as a strand of that key's
// history.
#pragma once

#include <unordered_map>

#include "index/sorter.h"

namespace lakelet {

/// Keys and rows are spooled rows.
class KeyHistories {
 public:
  explicit KeyHistories(SortResources& resources) : resources_(resources), events_(resources, MergeRule::sum) {}

  void insert(ByteView key, ByteView row);
  void update(ByteView old_key, ByteView new_key, ByteView row);
  void erase(ByteView key);
  /// Whether so many rows have left their homes that remembering them takes too much memory.
  bool is_overfull() const { return moved_bytes_ > resources_.tuning.sort_bytes; }

  /// Calls `erase` with each key whose earlier row has gone or left, and `put` with each row that is there at the end.
  /// If that still lacks values, they are those of the earlier row with the key `home`.
  void drain(const std::function<void(ByteView key)>& erase,
             const std::function<void(ByteView home, ByteView row)>& put);

 private:
  enum class Action : char { insert = 'i', update = 'u', erase = 'e', leave = 'l' };

  struct Place {
    Bytes home;
    /// The number of the event with which the row left its home, or 0 if it is there.
    std::uint64_t strand = 0;
  };

  void add(ByteView home, std::uint64_t strand, Action action, ByteView row);
  /// Gives the place of the row that has this key now, and forgets that it has it.
  Place take_place(ByteView key);

  SortResources& resources_;
  /// An event's key is its home and its number. Its value is its action, its strand and its row.
  Sorter events_;
  std::uint64_t count_ = 0;
  std::unordered_map<Bytes, Place> moved_;
  std::size_t moved_bytes_ = 0;
  ByteBuffer key_;
  ByteBuffer value_;
};

}  // namespace lakelet

#include "base/cache.h"

namespace lakelet {

std::shared_ptr<const void> Cache::find(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = items_.find(key);
  if (found == items_.end()) return nullptr;
  recent_first_.splice(recent_first_.begin(), recent_first_, found->second);
  return found->second->value;
}

void Cache::insert(Item item) {
  constexpr std::size_t bookkeeping_bytes = 256;
  item.size_bytes += bookkeeping_bytes;
  const std::scoped_lock lock(mutex_);
  if (items_.contains(item.key)) return;
  size_bytes_ += item.size_bytes;
  recent_first_.push_front(std::move(item));
  items_.emplace(recent_first_.front().key, recent_first_.begin());
  while (size_bytes_ > capacity_bytes_) {
    size_bytes_ -= recent_first_.back().size_bytes;
    items_.erase(recent_first_.back().key);
    recent_first_.pop_back();
  }
}

}  // namespace lakelet

// Parsed forms of immutable bytes, kept within a size limit. A key names content, so no entry is ever stale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <typeindex>
#include <unordered_map>
#include <utility>

namespace lakelet {

/// Thread-safe. The entry used longest ago leaves first.
class Cache {
 public:
  explicit Cache(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// Returns null if there is no such entry. Entries of different types never share a key.
  template <class T>
  std::shared_ptr<const T> find(std::uint64_t content, std::uint64_t detail) {
    return std::static_pointer_cast<const T>(find({typeid(T), content, detail}));
  }
  template <class T>
  void insert(std::uint64_t content, std::uint64_t detail, std::shared_ptr<const T> value, std::size_t size_bytes) {
    insert({{typeid(T), content, detail}, std::move(value), size_bytes});
  }

 private:
  struct Key {
    std::type_index type;
    std::uint64_t content;
    std::uint64_t detail;

    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept { return key.content ^ key.detail; }
  };
  struct Item {
    Key key;
    std::shared_ptr<const void> value;
    std::size_t size_bytes;
  };

  std::shared_ptr<const void> find(const Key& key);
  void insert(Item item);

  std::mutex mutex_;
  std::list<Item> recent_first_;
  std::unordered_map<Key, std::list<Item>::iterator, Hash> items_;
  std::size_t capacity_bytes_;
  std::size_t size_bytes_ = 0;
};

}  // namespace lakelet

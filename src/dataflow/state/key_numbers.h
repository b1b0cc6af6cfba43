// A hash table that numbers distinct byte strings from 0, in the order in which they first come.
#pragma once

#include <optional>
#include <vector>

#include "base/checksum.h"

namespace lakelet {

class KeyNumbers {
 public:
  std::uint32_t number(ByteView key) {
    if (2 * size() >= slots_.size()) grow();
    const auto hash = static_cast<std::uint32_t>(checksum(key));
    for (std::size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == unused) {
        slot = {hash, static_cast<std::uint32_t>(size())};
        keys_.append(key);
        starts_.push_back(keys_.size());
        return slot.number;
      }
      if (slot.hash == hash && compare_bytes(this->key(slot.number), key) == 0) return slot.number;
    }
  }

  std::optional<std::uint32_t> find(ByteView key) const {
    const auto hash = static_cast<std::uint32_t>(checksum(key));
    for (std::size_t at = hash; !slots_.empty(); ++at) {
      const Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == unused) break;
      if (slot.hash == hash && compare_bytes(this->key(slot.number), key) == 0) return slot.number;
    }
    return std::nullopt;
  }

  std::size_t size() const { return starts_.size() - 1; }
  ByteView key(std::size_t number) const {
    return {keys_.data() + starts_[number], keys_.data() + starts_[number + 1]};
  }
  std::size_t size_bytes() const { return keys_.size() + size() * sizeof(std::size_t) + slots_.size() * sizeof(Slot); }

 private:
  static constexpr std::uint32_t unused = UINT32_MAX;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = unused;
  };

  void grow() {
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(2 * slots_.size(), 64)));
    for (const Slot& slot : old) {
      if (slot.number == unused) continue;
      std::size_t at = slot.hash;
      while (slots_[at & (slots_.size() - 1)].number != unused) ++at;
      slots_[at & (slots_.size() - 1)] = slot;
    }
  }

  std::vector<Slot> slots_;
  ByteBuffer keys_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace lakelet

#include "store/object_store.h"

#include <fmt/format.h>

#include "base/errors.h"

namespace lakelet {

bool ObjectStore::holds_any(const std::vector<std::string>& keys) {
  return std::ranges::any_of(keys, [&](const std::string& key) { return open(key) != nullptr; });
}

void check_key(const std::string& root, const std::string& key) {
  const std::string parts = "/" + key + "/";
  for (const ByteView forbidden : {ByteView("//"), ByteView("/./"), ByteView("/../"), ByteView("\0", 1)}) {
    if (parts.find(forbidden) != std::string::npos) {
      throw_damaged(root, fmt::format("it refers to {:?}, which is not a path inside the lake", key));
    }
  }
}

}  // namespace lakelet

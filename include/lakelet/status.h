// Whether a view has caught up with what it reads.
#pragma once

#include <string>
#include <vector>

namespace lakelet {

struct ViewStatus {
  std::string name;
  /// Whether it, or a view that it reads, is behind. The passing of time and files not yet pulled do not count.
  bool stale = false;
  /// The inputs that are ahead of it.
  std::vector<std::string> behind{};
};

}  // namespace lakelet

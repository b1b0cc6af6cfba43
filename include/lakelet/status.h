// Whether a view has caught up with what it reads, and what a lake's bytes are for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lakelet {

/// Whether a view or another part of a lake is behind. It is up to date if `stale` is false and `unchecked` is empty.
struct Staleness {
  /// Whether it, or anything that it reads, has yet to catch up.
  bool stale = false;
  /// The inputs that are ahead of it.
  std::vector<std::string> behind{};
  /// Any other reason why it is stale, such as "the time has moved on", or for a source "2 new files".
  std::optional<std::string> reason{};
  /// The parts, among it and all that it reads, that could not be checked. Each name maps to the reason.
  std::map<std::string, std::string> unchecked{};
  /// Why a view's query no longer binds, as after dbt has dropped a column that it reads. Such a view is also stale.
  std::optional<std::string> broken{};
};

struct ViewStatus : Staleness {
  std::string name;
};

/// The parts add up to the sizes of all the lake's objects, of all its branches and tags.
struct StorageUse {
  /// The rows, keys and blobs that the heads of branches and tags hold, for tables, sources and views.
  std::uint64_t table_bytes = 0;
  /// The plans and the state of those heads' views.
  std::uint64_t state_bytes = 0;
  /// Files that only older versions need.
  std::uint64_t history_bytes = 0;
  /// Checkpoints and the records of commits, with the small changes of older versions that lie in them.
  std::uint64_t log_bytes = 0;
  /// What garbage collection frees once its grace period has passed.
  std::uint64_t garbage_bytes = 0;
  /// History or garbage that is older than the commits that were examined.
  std::uint64_t unsorted_bytes = 0;
  /// Writes in flight, and files in the lake's folders that are not its own.
  std::uint64_t other_bytes = 0;
  std::uint64_t objects = 0;

  std::uint64_t total_bytes() const {
    return table_bytes + state_bytes + history_bytes + log_bytes + garbage_bytes + unsorted_bytes + other_bytes;
  }
};

}  // namespace lakelet

// The order, the status and the sizes of a lake's parts, as `lakelet status` and the report page show them.
#pragma once

#include "lakelet/overview.h"

namespace lakelet::cli {

/// For each part, the number of parts on the longest path to it. Steps can form a cycle, which is cut somewhere.
std::vector<std::size_t> depths_of(const Overview& overview);

/// The positions of all parts, ordered so that each comes after what it reads.
std::vector<std::size_t> in_dependency_order(const Overview& overview);

/// The part's status in words, such as "stale: behind orders".
std::string status_of(const PartOverview& part);
std::string status_of(const CheckOverview& check);
/// How many of its checks have failing rows. Only those that warn can.
std::uint64_t warnings_of(const PartOverview& part);

struct StoragePart {
  const char* key;
  const char* label;
  std::uint64_t bytes = 0;
  /// Whether text for people leaves this part out while it has no bytes.
  bool is_rare = false;
};

std::vector<StoragePart> storage_parts(const StorageUse& use);

}  // namespace lakelet::cli

// The names of the files in a Delta log.
#pragma once

#include <set>

#include "lakelet/connector.h"
#include "store/object_store.h"

namespace lakelet::delta {

constexpr const char* delta_log_folder = "_delta_log";

std::string commit_key(OutsideVersion version);
/// The key of a classic checkpoint in one part.
std::string checkpoint_key(OutsideVersion version);

struct ListedCheckpoint {
  OutsideVersion version = 0;
  /// The keys of all the checkpoint's parts.
  std::vector<std::string> keys;
};

struct LogListing {
  explicit LogListing(ObjectStore& store);

  std::set<OutsideVersion> commits;
  /// The checkpoints that have all their parts, newest first.
  std::vector<ListedCheckpoint> checkpoints;
  /// The highest version of a commit or of any part of a checkpoint; -1 if there is none.
  OutsideVersion latest = -1;
};

}  // namespace lakelet::delta

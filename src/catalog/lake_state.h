// Everything that a lake holds at one version: each branch and tag, and how much history is left.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

constexpr const char* main_branch = "main";

/// A branch or a tag.
struct Ref {
  struct Ancestor {
    Version branch = 0;
    /// The last version that the ref shares with that branch.
    Version until = 0;
  };

  /// An old version that a view's query names with AT, and that must therefore outlive expiry.
  struct Pin {
    Version version = 0;
    /// Set if the query names the version by a time.
    std::optional<Timestamp> time{};
  };

  /// The version of the commit that created the ref, or 0 for main.
  Version id = 0;
  bool is_tag = false;
  /// The branch that it started from, then the one that that started from, and so on.
  std::vector<Ancestor> ancestors{};
  SnapshotPtr head = std::make_shared<const Snapshot>();
  /// Set for a tag that retention keeps for a view. Users do not see such a tag.
  std::optional<Pin> pin{};
};

/// How much history a lake keeps by itself.
struct HistoryRetention {
  std::chrono::microseconds age{};
  /// Whether a project set it, and so takes it away when the setting is gone.
  bool from_project = false;

  bool operator==(const HistoryRetention&) const = default;
};

struct LakeState {
  Version version = 0;
  Timestamp time{};
  /// The write id in the record of `version`.
  std::string write_id;
  RowId next_row_id = 0;
  std::map<std::string, Ref> refs{{main_branch, {}}};
  /// Older versions have expired, except those that a branch or a tag is at.
  Version retained_from = 0;
  /// The last commit of a garbage collection, or 0.
  Version fence = 0;
  /// The files of older versions may be gone. It is never above `retained_from`.
  Version collected_before = 0;
  /// The floor that the last garbage collection set out to raise. It is never above `collected_before`.
  Version floor = 0;
  std::optional<HistoryRetention> retention{};
};

using LakePtr = std::shared_ptr<const LakeState>;

}  // namespace lakelet

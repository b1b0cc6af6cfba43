// Takes a transaction's writes into the log: compacts its tables a little, rebases it, and tries slot after slot.
#pragma once

#include "catalog/log.h"
#include "catalog/writes.h"
#include "columnar/workspace.h"

namespace lakelet {

class Contention;
class EarlyCompaction;

constexpr const char* expiry_operation = "expire";
constexpr const char* collection_operation = "collect garbage";

struct Publication {
  std::string operation;
  std::optional<std::string> message;
  std::string write_id;
  SnapshotPtr base;
  /// The lake's version when the transaction began.
  Version lake_version = 0;
  Writes writes;
  /// Set by a recovery. It says whether an earlier attempt is among the commits up to that state.
  std::function<bool(const LakeState&)> has_landed{};
  /// Set if some of the compaction may have been done already.
  const EarlyCompaction* early = nullptr;
};

/// Commits the writes, and returns the branch's snapshot afterwards.
SnapshotPtr publish(Workspace& workspace, Log& log, Contention& contention, Publication publication);

/// Call this on a CorruptDataError. It throws ConflictError in that one's place if garbage has been collected since
/// `lake_version`, because the file may have belonged to a version that has expired meanwhile.
void throw_if_collected(Log& log, Version lake_version);

}  // namespace lakelet

// Takes a transaction's writes into the log: tidies its tables, rebases it, and tries slot after slot.
#pragma once

#include "catalog/log.h"
#include "catalog/writes.h"
#include "columnar/workspace.h"

namespace lakelet {

class Contention;

constexpr const char* expiry_operation = "expire";
constexpr const char* collection_operation = "collect garbage";

struct Publication {
  std::string operation;
  std::optional<std::string> message;
  std::string write_id;
  SnapshotPtr base;
  /// The lake had reached this when the transaction began.
  Version lake_version = 0;
  Writes writes;
  /// For a recovery: whether an earlier attempt is among the commits up to that state.
  std::function<bool(const LakeState&)> has_landed{};
};

/// Gives the branch's snapshot afterwards.
SnapshotPtr publish(Workspace& workspace, Log& log, Contention& contention, Publication publication);

/// For a caller that met a CorruptDataError. Throws ConflictError in its place if garbage has been collected since
/// `lake_version`, since the file may have belonged to a version that has expired meanwhile.
void throw_if_collected(Log& log, Version lake_version);

}  // namespace lakelet

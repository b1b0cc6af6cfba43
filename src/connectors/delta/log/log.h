// Replays a Delta log, and keeps a replayed state up to date.
#pragma once

#include "connectors/delta/folder.h"
#include "connectors/delta/log/listing.h"
#include "connectors/delta/log/state.h"

namespace lakelet::delta {

class DeltaLog {
 public:
  explicit DeltaLog(FolderPtr folder) : folder_(std::move(folder)) {}

  /// Gives the newest state with at least that detail, or null if there is no table. The state is valid until the next
  /// call, which reads only the commits since.
  DeltaState* latest(StateDetail detail);
  /// Gives the state at that version, or none if the log no longer reaches back to it.
  std::optional<DeltaState> state_at(OutsideVersion version, StateDetail detail) const;

  /// Gives the commit of that version, or none if the log lacks it.
  std::optional<DeltaCommit> read_commit(OutsideVersion version) const;
  /// Whether `state` still belongs to this log. False if the table was replaced, or its log trimmed, since it was read.
  bool still_holds(const DeltaState& state) const;

 private:
  std::optional<LogMark> mark_of(const std::string& key) const;
  std::optional<DeltaState> replay(const LogListing& listing, OutsideVersion version, StateDetail detail) const;
  /// Lists the log, and schedules the next listing.
  LogListing list_log();
  /// Applies the new commits to `latest_`. Returns false if it has to be loaded again instead.
  bool catch_up();
  void load(StateDetail detail);

  FolderPtr folder_;
  std::optional<DeltaState> latest_;
  std::size_t polls_until_listing_ = 0;
};

}  // namespace lakelet::delta

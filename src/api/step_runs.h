// The state behind a StepRun.
#pragma once

#include "api/calls.h"
#include "steps/open_run.h"

namespace lakelet {

class StepRun::State : public CallSequence<OpenRun, DeltaError> {
 public:
  State(const DatabasePtr& database, const std::string& step, const RunOptions& options,
        const StepDefinition* declared = nullptr);

  bool write(const OpenRun::Write& request, StepData data, const std::function<Checksum(TableWrite&)>& work);

  const std::string name;
  Timestamp f;
  std::optional<Timestamp> previous_f;
  bool is_replay = false;
  /// Empty until the run has committed.
  std::optional<RunOutcome> outcome;
};

/// Returns the change within the window, or the whole table if the step is not to be given a change.
Delta make_delta(Session& session, const OpenRun::Window& window);

/// Scans that version of the relation, even if the session's snapshot has a later one.
Scan scan_relation(Session& session, const Relation& relation);

}  // namespace lakelet

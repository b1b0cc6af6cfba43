// How far the time of a view with `arrives_within` has come. It is kept in one more index after those of the plan.
#pragma once

#include "dataflow/state/sweeper.h"

namespace lakelet {

struct RetirementProgress {
  /// The latest finite time that any refresh has seen.
  std::optional<Nanoseconds> newest{};
  /// The state can still serve all changes from this time on. It falls behind while a sink holds retiring back.
  std::optional<Nanoseconds> retired_before{};
  std::map<std::size_t, SweepProgress> sweeps{};
};

RetirementProgress read_progress(Workspace& workspace, const Index& index);
/// Stores the progress in `index`, unless that already holds the same.
void write_progress(Workspace& workspace, const RetirementProgress& progress, Index& index);

}  // namespace lakelet

// The protocol versions and table features that a sink needs, and those that it can live with.
#pragma once

#include "connectors/delta/log/state.h"

namespace lakelet::delta {

/// Throws UnsupportedError if the table needs a writer version or a feature that the sink lacks.
void check_writable(const DeltaState& state, const std::string& address);

/// The least protocol that has a change feed, all that `state` has, and `timestamp_ntz` if that is asked for.
Json protocol_for(const DeltaState& state, bool has_timestamp_ntz);

}  // namespace lakelet::delta

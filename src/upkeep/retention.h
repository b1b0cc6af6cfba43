// A lake's `retain` setting, and the expiry that follows from it. Unlike an expiry that a user asks for, this one
// spares whatever a view, a step or a sink of any branch has yet to read.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Commits the setting, unless the lake already has it. Throws InvalidInputError unless the lake is open on main.
void set_retention(Database& database, const std::optional<HistoryRetention>& retention);

/// The version (`changed`) of its view that each sink holds, or 0 if it holds none. The key is the id of the sink's
/// branch and its name. A sink that could not be asked is missing.
using SinkPositions = std::map<std::pair<Version, std::string>, Version>;

/// Expires up to `most_commits` of the commits that are past the retention, and keeps the pins of views up to date.
/// `ask_sinks` is called only if there is something to expire.
void expire_past_retention(Session& session, const std::function<SinkPositions()>& ask_sinks,
                           std::uint64_t most_commits);

}  // namespace lakelet

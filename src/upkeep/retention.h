// A lake's `retain` setting, and the expiry that follows from it. Unlike an expiry that a user asks for, this one
// spares whatever a view, a step or a sink of any branch has yet to read.
#pragma once

#include "query/session.h"

namespace lakelet {

/// InvalidInputError unless the lake is open on main. It commits nothing if the setting is already so.
void set_retention(Database& database, const std::optional<HistoryRetention>& retention);

/// For the sinks that could be asked, by the id of their branch and their name: the `changed` of the view whose rows
/// each holds, or 0 if it holds none.
using SinkPositions = std::map<std::pair<Version, std::string>, Version>;

/// Expires up to `most_commits` of the commits that are past the retention, and keeps the pins of views up to date.
/// `ask_sinks` is called only if there is something to expire.
void expire_past_retention(Session& session, const std::function<SinkPositions()>& ask_sinks,
                           std::uint64_t most_commits);

}  // namespace lakelet

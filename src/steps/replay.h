// A replay starts by taking back its earlier attempt, within its own transaction. So its writes meet the table that the
// attempt met, and readers get the difference between the two as one more change.
#pragma once

#include "query/session.h"

namespace lakelet {

/// The value of `StepOutput::before` once a replay has had to write over an attempt that it could not take back.
constexpr Version unknown_version = UINT64_MAX;

/// Takes back what an attempt did to a table. If that cannot be done, it gives the reason.
std::optional<std::string> undo_output(Session& session, const std::string& name, const StepOutput& output);

/// Whether the transaction has left a table of its base with the same columns and rows.
bool is_unchanged_from_base(Session& session, const std::string& name);

}  // namespace lakelet

// Only the heads of branches need the state of their views, and no commit ever brings back state that a head has let
// go of. So such state is found by looking at a stretch of the log alone, and is deleted without a fence.
#pragma once

#include "base/concurrency/cancellation.h"
#include "catalog/log.h"

namespace lakelet {

/// Cutting less than a disk's block off a record would cost a write, and free nothing.
constexpr std::uint64_t least_trimmed_bytes = 4 << 10;

/// The size of a record without the state at its end. None if that is not worth cutting off.
std::optional<std::uint64_t> trimmed_size(ObjectStore& store, const Record& record, Version version);
/// Cuts the state off the end of that commit's record, unless that has been done already.
void trim_record(ObjectStore& store, Version version);

/// Deletes the state that a head had at some version from `first` to `last`, and that none had at `last`.
void collect_dead_state(Log& log, Cancellation& cancellation, Version first, Version last);

}  // namespace lakelet

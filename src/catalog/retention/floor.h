// The floor of the log is the oldest slot that garbage collection has never deleted. A put-if-absent succeeds on a
// deleted slot, so a writer that had stalled can leave a stray record below the floor. Whoever reads or writes a slot
// therefore asks for the floor afterwards, and trusts the slot only if it is not below it.
//
// The floor is the highest name in `floors/`. That object is durable before any slot below it is deleted.
#pragma once

#include "catalog/commit.h"

namespace lakelet {

constexpr const char* floor_folder = "floors";

/// By version, the stubs of the commits below the floor that a retained version still names.
using FloorStubs = std::map<Version, std::shared_ptr<const Commit>>;

std::string floor_key(Version floor);

/// Lists the store to find the floor, which is 0 until a slot is deleted.
Version read_floor(ObjectStore& store);
/// Reads the stubs that are stored with that floor. Returns nothing if a higher floor has taken its place.
std::optional<FloorStubs> read_floor_stubs(ObjectStore& store, Version floor);
/// When this returns, the floor is durable, and the slots below it may be deleted.
void raise_floor(ObjectStore& store, Version floor, const FloorStubs& stubs);

/// A record below the floor stays while it holds data, and so does the first of the log. The slot after such a record
/// gets a tombstone, so that a process that had read up to there does not take it for the end of the log.
void write_tombstone(ObjectStore& store, Version version);
bool is_tombstone(const Record& record);

}  // namespace lakelet

// Lakes from before the log had a floor keep the stubs of each stretch of expired commits in one object, and leave
// their slots empty. Such packs are read until the floor has passed them.
#pragma once

#include "catalog/record.h"

namespace lakelet {

constexpr const char* stub_folder = "stubs";
/// Each pack starts at a multiple of this.
constexpr Version stub_pack_commits = 128;

/// Finds the stub for the empty slot `key`. Returns nothing if no pack has it.
std::optional<Record> read_packed_stub(ObjectStore& store, const std::string& key);

}  // namespace lakelet

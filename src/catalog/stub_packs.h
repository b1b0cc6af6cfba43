// An expired commit's slot must stay taken for ever, and even a stub fills a block of a disk. So the stubs of each
// stretch of commits are gathered in one object, and their slots are left empty.
#pragma once

#include "catalog/record.h"

namespace lakelet {

constexpr const char* stub_folder = "stubs";
/// Each pack starts at a multiple of this.
constexpr Version stub_pack_commits = 128;

/// Makes sure that the stubs of that commit's stretch, all of which has expired, are in a durable pack. False if a
/// record is missing.
bool pack_stubs(ObjectStore& store, Version version);

/// The stub for an empty object. None if no pack has it.
std::optional<Record> read_packed_stub(ObjectStore& store, const std::string& key);

}  // namespace lakelet

// Garbage collection must commit before it may delete, which a full disk would not allow. So a local lake holds some
// blocks in reserve. They are allocated past the end of a file that never changes, where nothing that reads or copies
// the lake sees them.
//
// `address` is that file's. For an object on S3, and on a file system that cannot do this, both functions do nothing.
#pragma once

#include <cstdint>
#include <string>

namespace lakelet {

/// Reserves enough for a garbage collection in a lake whose checkpoints have that size, or as much as is free.
void hold_reserve(const std::string& address, std::uint64_t checkpoint_bytes) noexcept;

/// Gives the blocks back to the file system, and says whether there were any.
bool release_reserve(const std::string& address) noexcept;

}  // namespace lakelet

// Payloads that are too large for a column: each is an object of its own, and a row holds a reference to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace lakelet {

/// The first four members are those of a value of `blob_type()`.
struct Blob {
  std::string blob_key;
  std::uint64_t size = 0;
  std::string media_type;
  /// The name of the hash, a colon and the hash in hex, such as "xxh3-128:…".
  std::string digest;
  /// Protects a new blob from garbage collection until a commit stores it in a row, or the last copy of this goes.
  std::shared_ptr<const void> lease{};
};

/// The SQL type of a column that holds blobs. It can also be a part of a list, a struct or a map.
std::string blob_type();

/// Fills the buffer with up to `size` bytes and says how many; 0 at the end.
using ByteSource = std::function<std::size_t(char* buffer, std::size_t size)>;

/// From `start` up to `end`, which is left out.
struct ByteRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

/// Gives only bytes that have passed their checksum. For one thread at a time.
class BlobStream {
 public:
  explicit BlobStream(ByteSource source) : source_(std::move(source)) {}

  /// Says how many bytes it gave, which may be fewer than `size`; 0 at the end.
  std::size_t read(char* buffer, std::size_t size) { return source_(buffer, size); }

 private:
  ByteSource source_;
};

}  // namespace lakelet

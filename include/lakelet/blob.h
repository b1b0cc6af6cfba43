// Payloads that are too large for a column: each is an object of its own, and a row holds a reference to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace lakelet {

/// A reference to a stored payload. Its first four members are the fields of a SQL value of `blob_type()`.
struct Blob {
  std::string blob_key;
  std::uint64_t size = 0;
  std::string media_type;
  /// The name of the hash, a colon and the hash in hex, such as "xxh3-128:…".
  std::string digest;
  /// Protects a new blob from garbage collection until a commit stores it in a row, or its last copy is destroyed.
  std::shared_ptr<const void> lease{};
};

/// The SQL type of a column that holds blobs. It can also be a part of a list, a struct or a map.
std::string blob_type();

/// Fills the buffer with up to `size` bytes and returns how many. Returns 0 at the end.
using ByteSource = std::function<std::size_t(char* buffer, std::size_t size)>;

/// The bytes from `start` up to, but not including, `end`.
struct ByteRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

/// Reads a blob, and returns only bytes that have passed their checksum. Not thread-safe.
class BlobStream {
 public:
  explicit BlobStream(ByteSource source) : source_(std::move(source)) {}

  /// Reads up to `size` bytes and returns how many, which may be fewer. Returns 0 at the end.
  std::size_t read(char* buffer, std::size_t size) { return source_(buffer, size); }

 private:
  ByteSource source_;
};

}  // namespace lakelet

// What a lake needs of the place where it lives: immutable objects under relative keys such as "log/7".
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "lakelet/options.h"

namespace lakelet {

/// Where a lake's store writes what is not yet, or never will be, an object. Garbage collection clears it.
constexpr const char* tmp_folder = "tmp";

/// An open object. Thread-safe.
class ObjectReader {
 public:
  virtual ~ObjectReader() = default;

  virtual std::uint64_t size_bytes() const = 0;
  /// Reads exactly that range; an object that ends before it is a CorruptDataError.
  virtual void read(std::uint64_t offset, std::size_t size_bytes, char* out) const = 0;
  /// Drops any cached copy of the object. Call it when bytes that were read fail their checksum.
  virtual void drop_cached() const {}
};

/// Streams a new object. One that is dropped unfinished leaves nothing behind.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;

  virtual void append(ByteView bytes) = 0;
  /// The object is durable when this returns.
  virtual void finish() = 0;
};

enum class PutOutcome : std::uint8_t {
  created,
  exists,
  /// The request may have taken effect, as when its reply was lost.
  unknown,
};

struct ListedObject {
  /// The name within its folder.
  std::string name;
  Timestamp written_at;
  std::uint64_t size_bytes = 0;
};

struct ObjectRange {
  std::string key;
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
};

/// Thread-safe. Failures are StorageErrors.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  /// Null if there is no such object.
  virtual std::unique_ptr<ObjectReader> open(const std::string& key) = 0;
  /// Opens an object that a commit names. A cached copy may answer, so a loss may show late, or not at all.
  virtual std::unique_ptr<ObjectReader> open_cached(const std::string& key) { return open(key); }
  /// Whether each request is a long wait, so that it pays to send several at once and to call `prefetch`.
  virtual bool is_remote() const { return false; }
  /// Announces ranges that are about to be read through `open_cached`, so that the store can fetch them side by side.
  /// It may leave out any of them. A missing object, or a range past an object's end, is left for the read to report.
  virtual void prefetch(const std::vector<ObjectRange>& /*ranges*/) {}
  /// Whether any of `keys` exists. They must ascend, with no other key between two of them.
  virtual bool holds_any(const std::vector<std::string>& keys);
  /// Starts a new object, under a key that no one else uses, such as a random one.
  virtual std::unique_ptr<ObjectWriter> put(const std::string& key) = 0;
  /// Creates the object atomically, and durably if it returns `created`. Throws only if nothing was created.
  virtual PutOutcome put_if_absent(const std::string& key, ByteView bytes) = 0;
  /// Makes an object durable that was found after an `unknown` outcome.
  virtual void confirm(const std::string& key) = 0;
  /// Creates the object or takes its place, atomically. A crash may undo it.
  virtual void replace(const std::string& key, ByteView bytes) = 0;
  /// The objects directly in `folder`, sorted by name.
  virtual std::vector<ListedObject> list(const std::string& folder) = 0;
  virtual void remove(const std::string& key) = 0;

  /// Where a user finds that object, for messages.
  virtual std::string address(const std::string& key) const = 0;
};

/// Throws CorruptDataError if `key` leads outside `root`. Keys come from stored metadata, so they are not trusted.
void check_key(const std::string& root, const std::string& key);

}  // namespace lakelet

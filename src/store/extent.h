// Stored bytes, wherever they are: in an object of their own, inside a commit's record, or in a temporary file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/checksum.h"
#include "store/object_store.h"

namespace lakelet {

class Staged;

struct Extent {
  /// Empty for bytes that will travel in the record of the commit being prepared.
  std::string key;
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
  /// Owns the bytes until a commit names them.
  std::shared_ptr<Staged> staged{};
};

/// A small extent that is read whole.
struct CheckedExtent {
  Extent extent;
  Checksum checksum = 0;
};

/// Cheap to copy, and thread-safe. Offsets count from the start of the extent.
class ExtentReader {
 public:
  ExtentReader() = default;
  ExtentReader(std::shared_ptr<const ObjectReader> object, std::string address, std::uint64_t offset,
               std::uint64_t size_bytes)
      : object_(std::move(object)), address_(std::move(address)), offset_(offset), size_bytes_(size_bytes) {}

  std::uint64_t size_bytes() const { return size_bytes_; }
  const std::string& address() const { return address_; }

  /// Throws CorruptDataError unless that range lies within the extent.
  void check_range(std::uint64_t offset, std::uint64_t size_bytes) const;
  /// Reads without a checksum, so the caller must `verify` the bytes that it uses.
  void read_unchecked(std::uint64_t offset, std::size_t size_bytes, char* out) const;
  void verify(ByteView bytes, Checksum expected) const;
  ByteBuffer read(std::uint64_t offset, std::size_t size_bytes, Checksum expected) const;

 private:
  std::shared_ptr<const ObjectReader> object_;
  std::string address_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_bytes_ = 0;
};

class ExtentWriter {
 public:
  virtual ~ExtentWriter() = default;

  virtual void append(ByteView bytes) = 0;
  virtual Extent finish() = 0;
};

/// Reads extents and writes new ones.
class Extents {
 public:
  virtual ~Extents() = default;

  /// Throws CorruptDataError if the extent's object is missing.
  virtual ExtentReader open(const Extent& extent) = 0;
  /// `suffix`, such as ".run", ends the key if the bytes get an object of their own.
  virtual std::unique_ptr<ExtentWriter> create(const std::string& suffix) = 0;

  ByteBuffer read(const CheckedExtent& checked);
  CheckedExtent write(ByteView bytes, const std::string& suffix);

  /// Whether Parquet files are checked as they are read. Everything else always is.
  bool verifies_files = true;
};

}  // namespace lakelet

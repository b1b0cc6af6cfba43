// Local copies of pieces of remote objects, in a folder that any number of processes share.
//
// A chunk is one file, named after its object's address and version, so it is never stale. It is pages of 4 KiB, each
// followed by its checksum, so a narrow read stays narrow and damage is only a miss. Nothing is synced. The files are
// spread over subfolders, each of which keeps to its share of the size by dropping those that were read longest ago.
// The version is the ETag, since a lake that is deleted and made again reuses the keys of its log.
//
// Single pages go to a sparse file of the same layout, under another name. It is written in place and needs no lock:
// all writers put the same bytes in the same place, and a page that is missing or half written fails its checksum.
#pragma once

#include "base/environment.h"
#include "store/s3/client.h"

namespace lakelet {

constexpr std::uint64_t chunk_bytes = 1 << 20;
constexpr std::uint64_t cache_page_bytes = 4 << 10;

struct ChunkName {
  /// The address of the chunk's object, with the endpoint.
  const std::string& object;
  const ObjectVersion& version;
  std::uint64_t number;
};

/// Thread-safe. It never fails: a folder that is full or cannot be written is a cache that holds nothing.
class ChunkCache {
 public:
  ChunkCache(std::string folder, std::uint64_t capacity_bytes, Environment environment)
      : folder_(std::move(folder)), capacity_bytes_(capacity_bytes), environment_(std::move(environment)) {}

  std::uint64_t capacity_bytes() const { return capacity_bytes_; }
  /// Whether it has the whole chunk.
  bool holds(const ChunkName& chunk) const;
  /// Copies a range that lies within the chunk, where `offset` counts from its start. Returns false on a miss.
  bool read(const ChunkName& chunk, std::size_t offset, std::size_t size_bytes, char* out) const;
  /// Stores a chunk, and returns whether that worked.
  bool keep(const ChunkName& chunk, ByteView bytes) const;
  /// Like `keep`, for the whole pages that start at `offset` in the chunk. Only an object's last page may be short.
  bool keep_pages(const ChunkName& chunk, std::size_t offset, ByteView bytes) const;
  /// Files a chunk under `version`. An upload caches its chunks before their version is known.
  void rename(const ChunkName& chunk, const ObjectVersion& version) const;
  /// Deletes all the chunks of one version of an object.
  void drop(const std::string& object, const ObjectVersion& version) const;

 private:
  std::string subfolder_of(const ChunkName& chunk) const;
  std::string path_of(const ChunkName& chunk) const;
  std::string sparse_path_of(const ChunkName& chunk) const;
  void make_subfolder(const std::string& subfolder) const;
  void make_room(const std::string& subfolder, std::uint64_t size_bytes) const;

  std::string folder_;
  std::uint64_t capacity_bytes_;
  Environment environment_;
};

}  // namespace lakelet

// A blob is the object blobs/<id>: its payload, then a checksum for each block of that. Rows refer to it by a struct,
// which is known by its members, so that it passes through Arrow and SQL like any other value.
#pragma once

#include "columnar/workspace.h"
#include "lakelet/blob.h"
#include "table/table_version.h"

namespace lakelet {

constexpr const char* blob_folder = "blobs";

/// The fields that hold a blob reference at any depth.
Fields blob_fields(const Schema& schema);
/// Visits the references in the first columns of `rows`, which are `fields`.
void for_each_blob(const Fields& fields, DataChunk& rows, const std::function<void(const Blob&)>& visit);
/// Notes in `uses` the blobs that `rows` refer to. Throws InvalidInputError for a reference that no lake could make.
void note_blob_uses(Workspace& workspace, const Fields& fields, DataChunk& rows, BlobUses& uses);

/// Stores the bytes of `source` as a blob, whose `lease` points to a Lease. Throws LimitError, and stores nothing, once
/// `source` gives more than `max_bytes`.
Blob write_blob(Workspace& workspace, const std::string& media_type, std::uint64_t max_bytes, const ByteSource& source);

/// Reads a range of a blob, checking each block that it uses. The store must outlive it.
class BlobReader {
 public:
  /// Opens the blob without reading it. Throws NotFoundError if the lake has no such blob.
  BlobReader(ObjectStore& store, Blob blob, std::optional<ByteRange> range = {});

  std::size_t read(char* buffer, std::size_t size_bytes);

 private:
  void fill();

  Blob blob_;
  std::string address_;
  std::unique_ptr<ObjectReader> object_;
  ByteRange unread_;
  /// The digest so far. Set only if the whole blob is being read.
  std::optional<RunningFingerprint> digest_;
  Bytes blocks_;
  std::uint64_t blocks_start_ = 0;
};

}  // namespace lakelet

#include "store/s3/upload.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/concurrency/call_scope.h"
#include "lakelet/error.h"

namespace lakelet {

S3Upload::~S3Upload() {
  if (upload_id_.empty() || process_ != getpid()) return;
  try {
    const CleanUpScope cleaning_up;
    bucket_->exchange({.action = S3Action::abort_upload, .key = key_, .upload_id = upload_id_});
  } catch (const std::exception&) {
    return;  // It is left to the bucket's lifecycle rule, like the upload of a process that was killed.
  }
}

void S3Upload::append(ByteView bytes) {
  size_bytes_ += bytes.size();
  while (!bytes.empty()) {
    if (unsent_.size() == part_bytes_) send_part();
    const ByteView piece = bytes.substr(0, part_bytes_ - unsent_.size());
    unsent_.append(piece);
    bytes.remove_prefix(piece.size());
  }
}

void S3Upload::send_part() {
  constexpr std::size_t most_parts = 10'000;
  if (parts_.size() == most_parts) {
    throw LimitError(fmt::format("{} would have over {} parts of {} bytes, the most that S3 takes",
                                 bucket_->address(key_), most_parts, part_bytes_),
                     "raise the storage option upload_part_size");
  }
  if (upload_id_.empty()) {
    upload_id_ = bucket_->send({S3Action::start_upload, key_}).upload_id;
    process_ = getpid();
  }
  const S3Reply reply = bucket_->send({.action = S3Action::put_part,
                                       .key = key_,
                                       .body = unsent_,
                                       .upload_id = upload_id_,
                                       .part_number = static_cast<int>(parts_.size()) + 1});
  parts_.push_back(reply.version.etag);
  unsent_.clear();
}

ObjectVersion S3Upload::finish() {
  if (upload_id_.empty()) return bucket_->create({.action = S3Action::put, .key = key_, .body = unsent_}, size_bytes_);
  send_part();
  ObjectVersion version = bucket_->create(
      {.action = S3Action::finish_upload, .key = key_, .upload_id = upload_id_, .parts = parts_}, size_bytes_);
  upload_id_.clear();
  return version;
}

}  // namespace lakelet

#include "store/s3/upload.h"

#include <unistd.h>

namespace lakelet {
namespace {

/// S3 takes 10,000 parts of 5 MiB to 5 GiB. Doubling after each thousand, they reach its largest object.
std::size_t part_bytes(std::size_t parts_sent) { return std::size_t{8} << 20 << (parts_sent / 1000); }

}  // namespace

S3Upload::~S3Upload() {
  if (upload_id_.empty() || process_ != getpid()) return;
  try {
    bucket_->exchange({.action = S3Action::abort_upload, .key = key_, .upload_id = upload_id_});
  } catch (const std::exception&) {
    return;  // It is left to the bucket's lifecycle rule, like the upload of a process that was killed.
  }
}

void S3Upload::append(ByteView bytes) {
  size_bytes_ += bytes.size();
  while (!bytes.empty()) {
    if (unsent_.size() == part_bytes(parts_.size())) send_part();
    const ByteView piece = bytes.substr(0, part_bytes(parts_.size()) - unsent_.size());
    unsent_.append(piece);
    bytes.remove_prefix(piece.size());
  }
}

void S3Upload::send_part() {
  if (upload_id_.empty()) {
    upload_id_ = bucket_->send({S3Action::start_upload, key_}).upload_id;
    process_ = getpid();
  }
  const S3Reply reply = bucket_->send(
      {.action = S3Action::put_part, .key = key_, .body = unsent_, .upload_id = upload_id_, .parts = parts_});
  parts_.push_back(reply.version.etag);
  unsent_.clear();
}

ObjectVersion S3Upload::finish() {
  if (upload_id_.empty()) return bucket_->put(key_, unsent_);
  send_part();
  const S3Request request{.action = S3Action::finish_upload, .key = key_, .upload_id = upload_id_, .parts = parts_};
  const S3Reply reply = bucket_->exchange(request).reply;
  // After a try whose reply was lost, the next finds no upload left to finish.
  const std::optional<ObjectVersion> version =
      reply.succeeded() ? ObjectVersion{reply.version.etag, size_bytes_} : bucket_->head(key_);
  if (!version || version->size_bytes != size_bytes_) bucket_->throw_failure(request, reply);
  upload_id_.clear();
  return *version;
}

}  // namespace lakelet

// Streams one object to S3: in a single request if it is small, else in parts.
#pragma once

#include "store/s3/bucket.h"

namespace lakelet {

/// An upload that is destroyed unfinished is aborted, so that its parts are not kept and charged for.
class S3Upload {
 public:
  /// No one else writes to `key`. Every part but the last has `part_bytes`, since R2 refuses parts that differ.
  S3Upload(std::shared_ptr<S3Bucket> bucket, std::string key, std::size_t part_bytes)
      : bucket_(std::move(bucket)), key_(std::move(key)), part_bytes_(part_bytes) {}
  S3Upload(const S3Upload&) = delete;
  S3Upload& operator=(const S3Upload&) = delete;
  ~S3Upload();

  void append(ByteView bytes);
  ObjectVersion finish();

 private:
  void send_part();

  std::shared_ptr<S3Bucket> bucket_;
  std::string key_;
  std::size_t part_bytes_;
  Bytes unsent_;
  std::uint64_t size_bytes_ = 0;
  /// Empty unless an upload is open.
  std::string upload_id_;
  pid_t process_ = 0;
  std::vector<std::string> parts_;
};

}  // namespace lakelet

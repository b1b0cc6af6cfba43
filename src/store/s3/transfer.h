// What one try of a request shares with the thread that waits for it. That thread may give up and free the request's
// body, so the client reads the body only through here.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "base/bytes.h"

namespace lakelet {

/// Thread-safe. It is all inline, since the SDK's library does not link the engine.
class S3Transfer {
 public:
  explicit S3Transfer(ByteView body) : body_(body), size_bytes_(body.size()) {}

  std::uint64_t size_bytes() const { return size_bytes_; }
  /// Copies a part of the body, and returns its size: 0 at the end, or after `abandon`.
  std::size_t copy_body(std::uint64_t offset, std::size_t most_bytes, char* out) {
    const std::scoped_lock lock(mutex_);
    return offset < body_.size() ? body_.copy(out, most_bytes, offset) : 0;
  }
  /// The client asks this before it sends or takes each piece of a body, and stops if the answer is false.
  bool proceed() {
    const std::scoped_lock lock(mutex_);
    has_begun_ = has_begun_ || !is_abandoned_;
    return !is_abandoned_;
  }
  void count_sent(std::uint64_t bytes) { sent_bytes_ += bytes; }

  /// Stops the transfer, and returns whether the store may yet get the whole request.
  bool abandon() {
    const std::scoped_lock lock(mutex_);
    is_abandoned_ = true;
    body_ = {};
    return has_begun_ || size_bytes_ == 0;
  }
  /// curl sends a request again by itself if a reused connection closes, and reports only the second reply.
  bool was_repeated() const { return sent_bytes_ > size_bytes_; }
  bool sent_nothing() const { return size_bytes_ != 0 && sent_bytes_ == 0; }

 private:
  std::mutex mutex_;
  ByteView body_;
  const std::uint64_t size_bytes_;
  bool has_begun_ = false;
  bool is_abandoned_ = false;
  std::atomic<std::uint64_t> sent_bytes_ = 0;
};

}  // namespace lakelet

// One bucket: what S3's replies mean, and which requests are worth another try.
// Retries are Lakelet's and not the SDK's, since only Lakelet knows that a failed try leaves a commit in doubt.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>

#include "base/environment.h"
#include "store/object_store.h"
#include "store/s3/sending.h"

namespace lakelet {

struct ConditionalPut {
  /// `exists` if the condition did not hold, perhaps because an earlier try of this same put took effect.
  PutOutcome outcome = PutOutcome::unknown;
  ObjectVersion version{};
};

/// Thread-safe. It connects on first use, and again after a fork. A missing bucket is a NotFoundError, a wait that its
/// call gave up a CancelledError, and any other failure a StorageError.
class S3Bucket {
 public:
  using Connect = std::function<std::shared_ptr<S3Client>(const std::string& bucket, const S3Settings&)>;

  /// The largest body that one request can carry.
  static constexpr std::uint64_t most_put_bytes = std::uint64_t{5} << 30;

  S3Bucket(std::string name, StorageOptions options, Environment environment, Connect connect = connect_to_s3);
  S3Bucket(const S3Bucket&) = delete;
  S3Bucket& operator=(const S3Bucket&) = delete;
  ~S3Bucket();

  void use_options(const StorageOptions& options);
  std::string address(const std::string& key) const;
  const Environment& environment() const { return environment_; }
  std::uint64_t upload_part_bytes();

  /// Reads as much of that range as exists. None if the object is missing, or if `etag` is given and differs.
  std::optional<S3Reply> get(const std::string& key, std::uint64_t offset, std::uint64_t size_bytes,
                             const std::string& etag);
  std::optional<ObjectVersion> head(const std::string& key);
  /// Reads pages for as long as `take` answers true.
  void list(S3Request request, const std::function<bool(S3Reply& page)>& take);
  /// The first object whose key has that prefix and is above `after`, if no folder comes before it.
  std::optional<S3Object> first_object(const std::string& prefix, const std::string& after);

  /// Sends a `put` or a `finish_upload` for a key that no one else writes. It has If-None-Match all the same, since a
  /// bucket's policy may demand a condition.
  ObjectVersion create(S3Request request, std::uint64_t size_bytes);
  /// Writes the object whether or not it exists. Throws UnsupportedError if the bucket's policy forbids overwriting it.
  void replace(const std::string& key, ByteView bytes);
  /// Writes the object only if it has that ETag or, for an empty `etag`, is absent. Throws only if nothing was written,
  /// and no attempt that is still on its way can write it.
  ConditionalPut put_if(const std::string& key, ByteView bytes, const std::string& etag);
  void remove(const std::string& key);

  /// Throws UnsupportedError if the store would ignore If-None-Match or, with `on_etags`, If-Match. The first call
  /// tries them out on an object whose key starts with `tmp_prefix`.
  void require_conditions(const std::string& tmp_prefix, bool on_etags);

  /// Sends a request until a reply is final, the attempts are used up or the call is cancelled. Returns the last reply,
  /// which is in doubt if any attempt was.
  S3Attempt exchange(const S3Request& request);
  /// Like `exchange`, but throws unless the request succeeds.
  S3Reply send(const S3Request& request);
  [[noreturn]] void throw_failure(const S3Request& request, const S3Reply& reply);

 private:
  struct Link {
    S3Settings settings;
    std::shared_ptr<S3Client> client;
    pid_t process;
  };

  std::shared_ptr<const Link> link(const std::string& region = "");
  void drop_link();
  S3Attempt try_repeatedly(const S3Request& request);
  [[noreturn]] void refuse_for_lack_of_conditions(const S3Reply& reply) const;

  std::string name_;
  Environment environment_;
  Connect connect_;
  std::mutex mutex_;
  StorageOptions options_;
  std::shared_ptr<const Link> link_;
  std::atomic<bool> honours_absence_ = false;
  std::atomic<bool> honours_etags_ = false;
  /// Whether a put without a condition has been denied.
  std::atomic<bool> demands_conditions_ = false;
  /// Whether a clean-up timed out with no reply since. Later ones are then skipped, so that they do not each wait.
  std::atomic<bool> skips_cleaning_up_ = false;
};

}  // namespace lakelet

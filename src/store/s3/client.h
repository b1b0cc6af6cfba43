// One S3 request and its reply. The AWS SDK sends it, from a library of its own that is loaded on first use: with all
// that it needs, it would slow the start of every program that has only local lakes.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "lakelet/s3_profile.h"
#include "store/s3/settings.h"
#include "store/s3/transfer.h"

namespace lakelet {

enum class S3Action : std::uint8_t {
  get,
  head,
  put,
  remove,
  list,
  start_upload,
  put_part,
  finish_upload,
  abort_upload
};

struct S3Request {
  S3Action action = S3Action::get;
  /// For `list`, the prefix. Keys with a slash after it come as folders.
  std::string key{};
  /// The range to `get`.
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
  /// The bytes to store. A client must read them through the S3Transfer.
  ByteView body{};
  /// The ETag that the object must have.
  std::string if_match{};
  bool if_absent = false;

  /// For `list`: the key to start after, the token of the page to fetch, and the most keys that it may hold.
  std::string after{};
  std::string page_token{};
  int page_size = 1000;

  std::string upload_id{};
  int part_number = 0;
  /// For `finish_upload`, the ETags of the parts.
  std::vector<std::string> parts{};
};

/// Tells an object's bytes from any others that its key has had.
struct ObjectVersion {
  std::string etag{};
  std::uint64_t size_bytes = 0;

  bool operator==(const ObjectVersion&) const = default;
};

struct S3Object {
  std::string key;
  ObjectVersion version;
  Timestamp written_at;
};

struct S3Reply {
  /// The HTTP status. 0 if no whole reply came.
  int status = 0;
  /// S3's error code, such as "NoSuchKey".
  std::string code{};
  std::string message{};
  /// The bucket's region, if the reply names it.
  std::string region{};

  ObjectVersion version{};
  Bytes body{};
  std::uint64_t body_offset = 0;
  std::string upload_id{};

  std::vector<S3Object> objects{};
  /// The common prefixes of a listing. Each ends in a slash.
  std::vector<std::string> folders{};
  /// The token that asks for a listing's next page. Empty on the last page.
  std::string page_token{};

  bool succeeded() const { return status / 100 == 2; }
  /// Whether the network or the server failed, so that the outcome is unknown. 501, "not implemented", is a refusal.
  bool is_inconclusive() const { return status == 0 || (status >= 500 && status != 501); }
};

/// The credentials of the profile that a client signs with, if it uses one. At most one member is set.
struct S3Identity {
  std::optional<S3Credentials> of_profile{};
  /// Why the profile gave nothing.
  std::string failure{};
};

constexpr const char* profile_hint =
    "check the profile's name and settings, or sign in again; without `profile` and AWS_PROFILE, the machine's role "
    "can sign";

/// Thread-safe.
class S3Client {
 public:
  virtual ~S3Client() = default;

  /// Sends the request once. A failure is a reply, not an exception.
  virtual S3Reply send(const S3Request& request, S3Transfer& transfer) = 0;
  virtual S3Identity identity() = 0;
};

std::shared_ptr<S3Client> connect_to_s3(const std::string& bucket, const S3Settings& settings);

}  // namespace lakelet

/// All that the SDK's library exports.
extern "C" [[gnu::visibility("default")]] void lakelet_s3_connect(const std::string& bucket,
                                                                  const lakelet::S3Settings& settings,
                                                                  std::shared_ptr<lakelet::S3Client>& client);

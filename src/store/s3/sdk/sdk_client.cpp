// Translates requests and replies for the AWS SDK, and decides nothing.
#include <aws/core/Aws.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <charconv>
#include <mutex>

#include "store/s3/client.h"
#include "store/s3/sdk/identity.h"

namespace lakelet {
namespace {

namespace model = Aws::S3::Model;

// The SDK is never shut down: at exit, other threads may still be in it.
void start_sdk() {
  static std::once_flag started;
  std::call_once(started, [] {
    Aws::SDKOptions options;
    options.httpOptions.compliantRfc3986Encoding = true;
    options.httpOptions.preservePathSeparators = true;
    Aws::InitAPI(options);
  });
}

Aws::S3::S3ClientConfiguration configuration_of(const S3Settings& settings) {
  // Asking the instance for its region takes seconds where there is none. A wrong region corrects itself.
  constexpr bool asks_no_instance = true;
  auto configuration =
      settings.profile.empty()
          ? Aws::S3::S3ClientConfiguration(Aws::Client::ClientConfigurationInitValues{asks_no_instance})
          : Aws::S3::S3ClientConfiguration(settings.profile.c_str(), asks_no_instance);
  if (!settings.region.empty()) configuration.region = settings.region;
  if (!settings.endpoint_url.empty()) configuration.endpointOverride = settings.endpoint_url;
  configuration.useVirtualAddressing = settings.virtual_hosted;
  configuration.caFile = settings.ca_bundle;
  configuration.allowSystemProxy = true;
  // Whoever a redirect led to would be sent the session token, and could pass for the store.
  configuration.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  configuration.disableExpectHeader = true;
  configuration.maxConnections = 256;
  configuration.requestTimeoutMs = 1000L * settings.timeout_seconds;
  configuration.connectTimeoutMs = std::min(configuration.requestTimeoutMs, 5000L);
  configuration.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  // Many compatible stores refuse the newer checksums. Content-MD5 guards each upload instead.
  configuration.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  configuration.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return configuration;
}

template <class Request>
void stop_when_abandoned(Request& request, S3Transfer& transfer) {
  request.SetContinueRequestHandler([&](const Aws::Http::HttpRequest* /*sent*/) { return transfer.proceed(); });
}

/// Lends the SDK a request's bytes as a stream, which ends early if the transfer is abandoned.
class Body final : public std::streambuf {
 public:
  explicit Body(S3Transfer& transfer) : transfer_(transfer) {}

  template <class Request>
  void attach_to(Request& request) {
    const auto stream = std::make_shared<Aws::IOStream>(this);
    request.SetContentMD5(Aws::Utils::HashingUtils::Base64Encode(Aws::Utils::HashingUtils::CalculateMD5(*stream)));
    request.SetContentLength(static_cast<long long>(transfer_.size_bytes()));
    request.SetBody(stream);
    request.SetDataSentEventHandler([this](const Aws::Http::HttpRequest* /*sent*/, long long bytes) {
      transfer_.count_sent(static_cast<std::uint64_t>(bytes));
    });
    stop_when_abandoned(request, transfer_);
  }

 protected:
  int_type underflow() override {
    const std::size_t count = transfer_.copy_body(piece_end_, piece_.size(), piece_.data());
    piece_end_ += static_cast<off_type>(count);
    setg(piece_.data(), piece_.data(), piece_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(piece_.front());
  }

  pos_type seekoff(off_type offset, std::ios_base::seekdir from, std::ios_base::openmode mode) override {
    if (from == std::ios_base::cur) offset += piece_end_ - (egptr() - gptr());
    if (from == std::ios_base::end) offset += static_cast<off_type>(transfer_.size_bytes());
    return seekpos(offset, mode);
  }

  pos_type seekpos(pos_type position, std::ios_base::openmode /*mode*/) override {
    piece_end_ = position;
    setg(nullptr, nullptr, nullptr);
    return position;
  }

 private:
  S3Transfer& transfer_;
  std::vector<char> piece_ = std::vector<char>(64 << 10);
  /// The offset in the body at which the bytes in `piece_` end.
  off_type piece_end_ = 0;
};

/// `take` fills the reply from the result of a request that succeeded.
template <class Outcome, class Take>
S3Reply reply_of(Outcome outcome, Take take) {
  if (outcome.IsSuccess()) {
    S3Reply reply{.status = 200};
    take(outcome.GetResult(), reply);
    return reply;
  }
  const auto& error = outcome.GetError();
  const auto region = error.GetResponseHeaders().find("x-amz-bucket-region");
  const int status = static_cast<int>(error.GetResponseCode());
  // A body may break off, or turn out to be an error, after a status of 200.
  const bool is_whole = error.GetErrorType() != Aws::S3::S3Errors::NETWORK_CONNECTION;
  // The SDK starts its message with this when it does not know the code.
  const std::string preamble = "Unable to parse ExceptionName: " + error.GetExceptionName() + " Message: ";
  return {.status = status >= 300 && is_whole ? status : 0,
          .code = error.GetExceptionName(),
          .message = error.GetMessage().substr(error.GetMessage().starts_with(preamble) ? preamble.size() : 0),
          .region = region != error.GetResponseHeaders().end() ? region->second : ""};
}

constexpr auto take_nothing = [](auto& /*result*/, S3Reply& /*reply*/) {};
constexpr auto take_etag = [](auto& result, S3Reply& reply) { reply.version.etag = result.GetETag(); };

std::uint64_t number_after(const std::string& text, char mark) {
  std::uint64_t number = 0;
  std::from_chars(text.data() + (text.find(mark) + 1), text.data() + text.size(), number);
  return number;
}

class SdkClient final : public S3Client {
 public:
  SdkClient(std::string bucket, const S3Settings& settings)
      : bucket_(std::move(bucket)),
        kms_key_(settings.sse_kms_key_id),
        identity_(choose_identity(settings)),
        configuration_(configuration_of(settings)) {}

  S3Identity identity() override {
    if (identity_.failure.empty()) return {};
    const Aws::Auth::AWSCredentials given = identity_.provider->GetAWSCredentials();
    if (given.GetAWSAccessKeyId().empty() || given.GetAWSSecretKey().empty()) return {.failure = identity_.failure};
    return {S3Credentials{given.GetAWSAccessKeyId(), given.GetAWSSecretKey(), given.GetSessionToken()}};
  }

  S3Reply send(const S3Request& request, S3Transfer& transfer) override {
    // The SDK would send the request unsigned.
    if (const std::string failure = identity().failure; !failure.empty()) {
      return {.status = 403, .code = "NoCredentials", .message = failure};
    }
    switch (request.action) {
      case S3Action::get:
        return get(request, transfer);
      case S3Action::head:
        return reply_of(client().HeadObject(about<model::HeadObjectRequest>(request)),
                        [](auto& result, S3Reply& reply) {
                          reply.version = {result.GetETag(), static_cast<std::uint64_t>(result.GetContentLength())};
                        });
      case S3Action::put:
        return put(request, transfer);
      case S3Action::remove:
        return reply_of(client().DeleteObject(about<model::DeleteObjectRequest>(request)), take_nothing);
      case S3Action::list:
        return list(request);
      case S3Action::start_upload:
        return reply_of(client().CreateMultipartUpload(creating<model::CreateMultipartUploadRequest>(request)),
                        [](auto& result, S3Reply& reply) { reply.upload_id = result.GetUploadId(); });
      case S3Action::put_part:
        return put_part(request, transfer);
      case S3Action::finish_upload:
        return finish_upload(request);
      case S3Action::abort_upload:
        return reply_of(client().AbortMultipartUpload(of_upload<model::AbortMultipartUploadRequest>(request)),
                        take_nothing);
    }
    return {};
  }

 private:
  /// Making the client fetches credentials, so it is made within a request, which can be cancelled.
  Aws::S3::S3Client& client() {
    std::call_once(is_made_, [this] { client_.emplace(identity_.provider, nullptr, configuration_); });
    return *client_;
  }

  template <class Request>
  Request about(const S3Request& request) const {
    return Request().WithBucket(bucket_).WithKey(request.key);
  }

  template <class Request>
  Request of_upload(const S3Request& request) const {
    return about<Request>(request).WithUploadId(request.upload_id);
  }

  template <class Request>
  Request creating(const S3Request& request) const {
    auto sent = about<Request>(request);
    if (!kms_key_.empty())
      sent.WithServerSideEncryption(model::ServerSideEncryption::aws_kms).WithSSEKMSKeyId(kms_key_);
    return sent;
  }

  S3Reply get(const S3Request& request, S3Transfer& transfer) {
    auto sent = about<model::GetObjectRequest>(request);
    sent.SetRange("bytes=" + std::to_string(request.offset) + "-" +
                  std::to_string(request.offset + request.size_bytes - 1));
    if (!request.if_match.empty()) sent.SetIfMatch(request.if_match);
    stop_when_abandoned(sent, transfer);
    return reply_of(client().GetObject(sent), [](auto& result, S3Reply& reply) {
      std::ostringstream body;
      body << result.GetBody().rdbuf();
      reply.body = std::move(body).str();
      // "bytes 0-99/1234". A server that ignores ranges sends the whole object, and none.
      const std::string& range = result.GetContentRange();
      reply.body_offset = number_after(range, ' ');
      reply.version = {result.GetETag(), range.empty() ? reply.body.size() : number_after(range, '/')};
    });
  }

  S3Reply put(const S3Request& request, S3Transfer& transfer) {
    Body body(transfer);
    auto sent = creating<model::PutObjectRequest>(request);
    body.attach_to(sent);
    if (request.if_absent) sent.SetIfNoneMatch("*");
    if (!request.if_match.empty()) sent.SetIfMatch(request.if_match);
    return reply_of(client().PutObject(sent), take_etag);
  }

  S3Reply put_part(const S3Request& request, S3Transfer& transfer) {
    Body body(transfer);
    auto sent = of_upload<model::UploadPartRequest>(request);
    body.attach_to(sent);
    sent.SetPartNumber(request.part_number);
    return reply_of(client().UploadPart(sent), take_etag);
  }

  S3Reply finish_upload(const S3Request& request) {
    model::CompletedMultipartUpload parts;
    for (int number = 0; const std::string& etag : request.parts) {
      parts.AddParts(model::CompletedPart().WithETag(etag).WithPartNumber(++number));
    }
    auto sent = of_upload<model::CompleteMultipartUploadRequest>(request);
    sent.SetMultipartUpload(parts);
    if (request.if_absent) sent.SetIfNoneMatch("*");
    return reply_of(client().CompleteMultipartUpload(sent), take_etag);
  }

  S3Reply list(const S3Request& request) {
    model::ListObjectsV2Request sent;
    // XML cannot hold every character that a key can.
    sent.WithBucket(bucket_)
        .WithDelimiter("/")
        .WithMaxKeys(request.page_size)
        .WithEncodingType(model::EncodingType::url);
    if (!request.key.empty()) sent.SetPrefix(request.key);
    if (!request.after.empty()) sent.SetStartAfter(request.after);
    if (!request.page_token.empty()) sent.SetContinuationToken(request.page_token);
    return reply_of(client().ListObjectsV2(sent), [](auto& result, S3Reply& reply) {
      const auto decode = [&](const std::string& key) {
        const bool is_encoded = result.GetEncodingType() == model::EncodingType::url;
        return is_encoded ? Aws::Utils::StringUtils::URLDecode(key.c_str()) : key;
      };
      for (const model::Object& object : result.GetContents()) {
        reply.objects.push_back({decode(object.GetKey()),
                                 {object.GetETag(), static_cast<std::uint64_t>(object.GetSize())},
                                 Timestamp(std::chrono::milliseconds(object.GetLastModified().Millis()))});
      }
      for (const model::CommonPrefix& folder : result.GetCommonPrefixes()) {
        reply.folders.push_back(decode(folder.GetPrefix()));
      }
      if (result.GetIsTruncated()) reply.page_token = result.GetNextContinuationToken();
      // Any XML passes for an empty listing, and a cut one must not pass for the end.
      if (result.GetName().empty() || (result.GetIsTruncated() && reply.page_token.empty())) {
        reply = {.message = "the reply is not a whole listing"};
      }
    });
  }

  std::string bucket_;
  std::string kms_key_;
  Identity identity_;
  Aws::S3::S3ClientConfiguration configuration_;
  std::once_flag is_made_;
  std::optional<Aws::S3::S3Client> client_;
};

}  // namespace
}  // namespace lakelet

void lakelet_s3_connect(const std::string& bucket, const lakelet::S3Settings& settings,
                        std::shared_ptr<lakelet::S3Client>& client) {
  lakelet::start_sdk();
  client = std::make_shared<lakelet::SdkClient>(bucket, settings);
}

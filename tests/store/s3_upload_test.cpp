#include <gtest/gtest.h>

#include "lakelet/error.h"
#include "store/s3/upload.h"

namespace lakelet {
namespace {

/// Accepts everything, and notes what it is sent.
struct AcceptingClient final : S3Client {
  S3Reply send(const S3Request& request, S3Transfer& transfer) override {
    if (request.action == S3Action::put_part) part_sizes.push_back(transfer.size_bytes());
    last_action = request.action;
    return {.status = 200, .version = {"etag"}, .upload_id = "upload"};
  }
  S3Identity identity() override { return {}; }

  std::vector<std::uint64_t> part_sizes;
  S3Action last_action = S3Action::get;
};

std::shared_ptr<S3Bucket> bucket_with(const std::shared_ptr<AcceptingClient>& client) {
  return std::make_shared<S3Bucket>("bucket", StorageOptions(), Environment::system(),
                                    [client](const std::string& /*bucket*/, const S3Settings&) { return client; });
}

TEST(S3Upload, GivesEveryPartButTheLastOneSize) {
  const auto client = std::make_shared<AcceptingClient>();
  S3Upload upload(bucket_with(client), "key", 3);
  upload.append(Bytes(29'999, 'x'));
  EXPECT_EQ(upload.finish().size_bytes, 29'999U);
  std::vector<std::uint64_t> expected(9'999, 3);
  expected.push_back(2);
  EXPECT_EQ(client->part_sizes, expected);
}

TEST(S3Upload, RefusesMorePartsThanS3TakesAndAborts) {
  const auto client = std::make_shared<AcceptingClient>();
  {
    S3Upload upload(bucket_with(client), "key", 3);
    upload.append(Bytes(30'001, 'x'));
    EXPECT_THROW(upload.finish(), LimitError);
  }
  EXPECT_EQ(client->last_action, S3Action::abort_upload);
}

}  // namespace
}  // namespace lakelet

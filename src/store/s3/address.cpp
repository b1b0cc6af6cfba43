#include "store/s3/address.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/credentials.h"
#include "lakelet/error.h"

namespace lakelet {

S3Address S3Address::parse(const std::string& uri) {
  if (!is_s3(uri)) {
    throw UnsupportedError(
        fmt::format("cannot open {}: Lakelet reaches local folders and S3", without_credentials(uri)),
        "give a path, or an address such as s3://bucket/prefix");
  }
  const std::string rest = uri.substr(std::string_view("s3://").size());
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  S3Address address{rest.substr(0, slash), rest.substr(std::min(slash + 1, rest.size()))};
  while (address.key.ends_with('/')) address.key.pop_back();

  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  if (address.bucket.size() < 3 || !std::ranges::all_of(address.bucket, is_allowed)) {
    throw InvalidInputError(fmt::format("{:?} does not start with a bucket's name alone", without_credentials(uri)),
                            "write s3://bucket/prefix; credentials and the endpoint go in storage_options");
  }
  // Directory buckets list keys in no order and only from the start, and take no Content-MD5.
  if (address.bucket.ends_with("--x-s3") || address.bucket.ends_with("--xa-s3")) {
    throw UnsupportedError(
        fmt::format("{} is a directory bucket (S3 Express One Zone), which Lakelet does not support", address.bucket),
        "use a general purpose bucket");
  }
  // HTTP clients and servers tidy such paths, each in its own way.
  const std::string parts = "/" + address.key + "/";
  for (const std::string_view odd : {std::string_view("/./"), std::string_view("/../"), std::string_view("\0", 1)}) {
    if (parts.find(odd) == std::string::npos && !address.key.starts_with('/')) continue;
    throw InvalidInputError(fmt::format("{:?} is not a plain path in its bucket", uri),
                            R"(leave out any ".", ".." and doubled slash)");
  }
  return address;
}

}  // namespace lakelet

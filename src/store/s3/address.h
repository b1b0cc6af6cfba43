// Addresses of the form s3://bucket/key.
#pragma once

#include <string>

namespace lakelet {

inline bool is_s3(const std::string& text) { return text.starts_with("s3://"); }

struct S3Address {
  /// Throws UnsupportedError for another scheme or a directory bucket. No error shows what could be a credential.
  static S3Address parse(const std::string& uri);

  std::string to_string() const { return "s3://" + bucket + (key.empty() ? "" : "/" + key); }
  /// The key of `name` in the folder that this address names.
  std::string key_of(const std::string& name) const { return key.empty() ? name : key + "/" + name; }

  std::string bucket;
  /// The key as it was written, without slashes at its end. Empty for the whole bucket.
  std::string key;
};

}  // namespace lakelet

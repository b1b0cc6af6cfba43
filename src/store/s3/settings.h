// What `storage_options` and the environment say about reaching S3.
#pragma once

#include <cstdint>
#include <string>

#include "lakelet/options.h"

namespace lakelet {

/// What is left empty falls to the SDK's usual chain: AWS_* variables, profiles, and the role of a task or an instance.
struct S3Settings {
  /// Throws InvalidInputError for an unknown name or a bad value, and shows the value only if it is no secret.
  static S3Settings read(const StorageOptions& options);

  std::string endpoint_url{};
  std::string region{};
  /// The profile's name, from the option or from AWS_PROFILE.
  std::string profile{};
  /// Whether AWS_ACCESS_KEY_ID signs. As in Amazon's tools, it goes before AWS_PROFILE and after the option.
  bool has_keys_in_variables = false;
  std::string access_key_id{};
  std::string secret_access_key{};
  std::string session_token{};
  bool anonymous = false;
  /// Whether the bucket goes in the host's name, and not in the path.
  bool virtual_hosted = true;
  std::string ca_bundle{};
  std::string sse_kms_key_id{};
  unsigned timeout_seconds = 30;
  unsigned max_attempts = 8;
  /// The size of every part of an upload but its last.
  std::uint64_t upload_part_bytes = 8 << 20;
  std::string cache_folder{};
  std::uint64_t cache_bytes = 0;
};

}  // namespace lakelet

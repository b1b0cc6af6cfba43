// Lets a connector that has an S3 client of its own sign as Lakelet would.
#pragma once

#include <optional>
#include <string>

#include "lakelet/options.h"

namespace lakelet {

struct S3Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  /// Set for credentials that expire, as a role's do after 15 minutes.
  std::string session_token;
};

/// Returns the credentials of the AWS profile that Lakelet would use with these options, or nothing if it would use no
/// profile. Throws StorageError if the profile has no credentials.
std::optional<S3Credentials> profile_credentials(const StorageOptions& options);

}  // namespace lakelet

#include "lakelet/s3_profile.h"

#include "lakelet/error.h"
#include "store/s3/client.h"

namespace lakelet {

std::optional<S3Credentials> profile_credentials(const StorageOptions& options) {
  const S3Identity identity = connect_to_s3("", S3Settings::read(options))->identity();
  if (!identity.failure.empty()) throw StorageError(identity.failure, profile_hint);
  return identity.of_profile;
}

}  // namespace lakelet

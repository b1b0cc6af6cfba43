// Chooses which of the SDK's providers gives the credentials that sign requests.
#pragma once

#include <aws/core/auth/AWSCredentialsProvider.h>

#include "store/s3/settings.h"

namespace lakelet {

struct Identity {
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> provider;
  /// Set if the provider is that of one profile, or stands for a profile that cannot be used. No other identity may
  /// stand in for it, so this is the error when it gives nothing.
  std::string failure{};
};

/// Reads AWS's config and credentials files anew, and sends nothing.
Identity choose_identity(const S3Settings& settings);

}  // namespace lakelet

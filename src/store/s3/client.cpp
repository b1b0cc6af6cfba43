#include "store/s3/client.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "lakelet/error.h"

namespace lakelet {

std::shared_ptr<S3Client> connect_to_s3(const std::string& bucket, const S3Settings& settings) {
  // It is never closed, since the SDK has threads of its own.
  void* library = dlopen("liblakelet_s3.so", RTLD_NOW | RTLD_LOCAL);
  void* connect = library != nullptr ? dlsym(library, "lakelet_s3_connect") : nullptr;
  if (connect == nullptr) {
    throw UnsupportedError(fmt::format("cannot load Lakelet's S3 library: {}", dlerror()), "install Lakelet again");
  }
  std::shared_ptr<S3Client> client;
  reinterpret_cast<decltype(&lakelet_s3_connect)>(connect)(bucket, settings, client);
  return client;
}

std::optional<S3Credentials> profile_credentials(const StorageOptions& options) {
  const S3Identity identity = connect_to_s3("", S3Settings::read(options))->identity();
  if (!identity.failure.empty()) throw StorageError(identity.failure, profile_hint);
  return identity.of_profile;
}

}  // namespace lakelet

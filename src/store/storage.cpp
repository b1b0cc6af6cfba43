#include "store/storage.h"

#include <fmt/format.h>

#include "base/uri.h"
#include "lakelet/error.h"
#include "store/s3/settings.h"

namespace lakelet {

std::shared_ptr<Storage> Storage::of(const std::string& address, const StorageOptions& options, DiskCache cache) {
  // S3 is the only scheme, so it is also what refuses the others.
  return is_uri(address) ? make_s3_storage(address, options, cache) : make_local_storage();
}

void check_storage_options(const StorageOptions& options) {
  if (!options.empty()) S3Settings::read(options);
}

void check_path(const std::string& path, const char* hint) {
  if (!path.empty() && path.find('\0') == std::string::npos) return;
  throw InvalidInputError(fmt::format("{:?} is not a path", path), hint);
}

}  // namespace lakelet

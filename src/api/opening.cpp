#include "api/opening.h"

#include "api/lake_source.h"
#include "base/concurrency/call_scope.h"
#include "lakelet/error.h"
#include "store/local_store.h"
#include "store/s3/s3_store.h"

namespace lakelet {
namespace {

constexpr std::string_view file_scheme = "file://";

std::filesystem::path folder_of(const std::string& uri) {
  if (uri.starts_with(file_scheme)) return uri.substr(file_scheme.size());
  if (uri.empty() || uri.find('\0') != std::string::npos) {
    throw InvalidInputError(fmt::format("{:?} is not a path", uri), "give the path of the lake's folder");
  }
  if (std::error_code ignored; std::filesystem::is_regular_file(uri, ignored)) {
    throw InvalidInputError(fmt::format("{} is a file, but a lake is a folder", uri), "give the path of a folder");
  }
  return uri;
}

std::shared_ptr<ObjectStore> store_at(const std::string& uri, const StorageOptions& options,
                                      const Environment& environment) {
  if (is_uri(uri) && !uri.starts_with(file_scheme)) {
    const S3Address root = S3Address::parse(uri);
    return std::make_shared<S3Store>(S3Reading::of(root.bucket, options, true), root);
  }
  // They are for its sources and sinks, but a mistake in them should show at once.
  if (!options.empty()) S3Settings::read(options);
  return std::make_shared<LocalStore>(folder_of(uri), environment);
}

}  // namespace

DatabasePtr open_database(const std::string& uri, Options options) {
  const CallScope scope(options.should_cancel);
  const Environment environment = Environment::system();
  std::shared_ptr<ObjectStore> store = store_at(uri, options.storage_options, environment);
  DatabasePtr database = Database::open(std::move(store), with_lake_sources(std::move(options)), environment);
  if (database->log().exists()) return database;
  if (!database->options().create || database->options().read_only) {
    throw NotFoundError(fmt::format("there is no lake at {}", uri), "check the path, or create the lake first");
  }
  if (!database->options().create_lazily) database->log().create();
  return database;
}

}  // namespace lakelet

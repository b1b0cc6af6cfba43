#include "api/opening.h"

#include "api/lake_source.h"
#include "base/concurrency/call_scope.h"
#include "base/uri.h"
#include "lakelet/error.h"
#include "store/storage.h"

namespace lakelet {
namespace {

std::string address_of_lake(const std::string& uri) {
  constexpr std::string_view file_scheme = "file://";
  if (uri.starts_with(file_scheme)) return uri.substr(file_scheme.size());
  if (is_uri(uri)) return uri;
  check_path(uri, "give the path of the lake's folder");
  if (std::error_code ignored; std::filesystem::is_regular_file(uri, ignored)) {
    throw InvalidInputError(fmt::format("{} is a file, but a lake is a folder", uri), "give the path of a folder");
  }
  return uri;
}

}  // namespace

DatabasePtr open_database(const std::string& uri, Options options) {
  const CallScope scope(options.should_cancel);
  const std::string address = address_of_lake(uri);
  const auto storage = address != uri ? make_local_storage() : Storage::of(address, options.storage_options);
  std::shared_ptr<ObjectStore> store = storage->object_store(address, {});
  // A local lake needs the options only for its sources and sinks, but a mistake in them should show at once.
  check_storage_options(options.storage_options);
  DatabasePtr database = Database::open(std::move(store), with_lake_sources(std::move(options)), Environment::system());
  if (database->log().exists()) return database;
  if (!database->options().create || database->options().read_only) {
    throw NotFoundError(fmt::format("there is no lake at {}", uri), "check the path, or create the lake first");
  }
  if (!database->options().create_lazily) database->log().create();
  return database;
}

}  // namespace lakelet

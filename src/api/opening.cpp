#include "api/opening.h"

#include "base/credentials.h"
#include "lakelet/error.h"
#include "store/local_store.h"

namespace lakelet {
namespace {

std::filesystem::path folder_of(const std::string& uri) {
  constexpr std::string_view file_scheme = "file://";
  if (uri.starts_with(file_scheme)) return uri.substr(file_scheme.size());
  if (uri.find("://") != std::string::npos) {
    throw UnsupportedError(
        fmt::format("cannot open {}: this release has lakes in local folders only", without_credentials(uri)),
        "give the path of a folder");
  }
  if (uri.empty() || uri.find('\0') != std::string::npos) {
    throw InvalidInputError(fmt::format("{:?} is not a path", uri), "give the path of the lake's folder");
  }
  if (std::error_code ignored; std::filesystem::is_regular_file(uri, ignored)) {
    throw InvalidInputError(fmt::format("{} is a file, but a lake is a folder", uri), "give the path of a folder");
  }
  return uri;
}

}  // namespace

DatabasePtr open_database(const std::string& uri, Options options) {
  const std::filesystem::path folder = folder_of(uri);
  if (!options.storage_options.empty()) {
    throw InvalidInputError(
        fmt::format("a local lake has no storage option {}", options.storage_options.begin()->first),
        "leave storage_options out");
  }
  const Environment environment = Environment::system();
  DatabasePtr database =
      Database::open(std::make_shared<LocalStore>(folder, environment), std::move(options), environment);
  if (database->log().exists()) return database;
  if (!database->options().create || database->options().read_only) {
    throw NotFoundError(fmt::format("there is no lake at {}", uri), "check the path, or create the lake first");
  }
  if (!database->options().create_lazily) database->log().create();
  return database;
}

}  // namespace lakelet

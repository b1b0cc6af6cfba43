#include "connectors/built_in.h"

#include <fmt/format.h>

#include "connectors/postgres/sink.h"
#include "connectors/postgres/source.h"
#include "lakelet/built_in_connectors.h"
#include "lakelet/delta.h"
#include "lakelet/error.h"

namespace lakelet {

const std::string& required_setting(const ConnectorSettings& settings, const char* key) {
  const auto found = settings.values.find(key);
  if (found != settings.values.end()) return found->second;
  throw InvalidInputError(fmt::format("the format {} needs a {}", settings.kind, key), fmt::format("set {}", key));
}

std::shared_ptr<VersionedSource> make_built_in_source(const ConnectorSettings& settings) {
  if (settings.kind == "delta") return delta_source(required_setting(settings, "path"));
  if (settings.kind == "parquet") return parquet_sink(required_setting(settings, "path"))->source();
  if (settings.kind == postgres::connector_kind) return postgres::source_from_settings(settings);
  return nullptr;
}

std::shared_ptr<Sink> make_built_in_sink(const ConnectorSettings& settings, const StoredSinkOptions& options) {
  if (settings.kind == "delta") return delta_sink(required_setting(settings, "path"), options);
  if (settings.kind == "parquet") return parquet_sink(required_setting(settings, "path"), options);
  if (settings.kind == postgres::connector_kind) return postgres::sink_from_settings(settings, options);
  return nullptr;
}

}  // namespace lakelet

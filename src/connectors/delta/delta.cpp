#include "lakelet/delta.h"

#include "connectors/delta/sink.h"
#include "connectors/delta/source.h"

namespace lakelet {

std::shared_ptr<VersionedSource> delta_source(const std::string& uri) {
  return delta::make_source(delta::DeltaFolder::at(uri));
}

std::shared_ptr<Sink> delta_sink(const std::string& uri, const StoredSinkOptions& options) {
  return delta::make_sink(delta::DeltaFolder::at(uri), options);
}

}  // namespace lakelet

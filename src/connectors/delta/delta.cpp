#include "lakelet/delta.h"

#include "lakelet/error.h"

namespace lakelet {

std::shared_ptr<VersionedSource> delta_source(const std::string& uri) {
  throw UnsupportedError("this release cannot read the Delta table at " + uri, "upgrade Lakelet");
}

std::shared_ptr<Sink> delta_sink(const std::string& uri, const StoredSinkOptions& /*options*/) {
  throw UnsupportedError("this release cannot write the Delta table at " + uri, "upgrade Lakelet");
}

}  // namespace lakelet

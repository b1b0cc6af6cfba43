#include "connectors/sources.h"

#include "base/errors.h"
#include "connectors/files/file_source.h"

namespace lakelet {

SourceReport pull_source(Session& session, const std::string& name, bool full) {
  const Relation& relation = session.snapshot().at(name);
  invariant(relation.source != nullptr, "only a source is pulled");
  if (relation.source->kind == file_source_kind) return pull_remembered_files(session, name, full);
  throw UnsupportedError(fmt::format("the source {} is of the kind {:?}, which this release does not know",
                                     relation.name, relation.source->kind),
                         "upgrade Lakelet");
}

}  // namespace lakelet

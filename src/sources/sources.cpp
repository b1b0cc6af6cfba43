#include "sources/sources.h"

#include "base/concurrency/cancellable_lock.h"
#include "base/errors.h"
#include "connectors/attaching.h"
#include "sources/files/file_source.h"
#include "sources/versioned/pull.h"

namespace lakelet {

SourceReport pull_source(Session& session, const std::string& name, bool full) {
  const Relation& relation = session.snapshot().at(name);
  invariant(relation.source != nullptr, "only a source is pulled");
  if (relation.source->kind == file_source_kind) return pull_remembered_files(session, name, full);
  const auto attached = attached_source(session.database(), relation);
  if (!attached) return {.name = relation.name, .detached = true};
  const CancellableLock turn(attached->turn);
  return pull_versioned(session, std::string(relation.name), *attached->connector, *relation.source, full);
}

}  // namespace lakelet

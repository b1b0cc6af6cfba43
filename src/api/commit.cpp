#include "api/commit.h"

#include "api/sink_writes.h"
#include "catalog/contention.h"
#include "pipeline/refresh.h"

namespace lakelet {
namespace {

using Names = Contention::Names;

Names refreshed_views(const Writes& writes) {
  Names views = writes.refreshed;
  for (const auto& [name, draft] : writes.drafts) {
    const Relation* relation = writes.own.find(name);
    if (relation != nullptr && relation->view) views.insert(name);
  }
  return views;
}

/// The relations in which another writer's commit can conflict with this one.
Names contested_names(const Writes& writes) {
  Names names = writes.observed;
  for (const auto& [name, draft] : writes.drafts) names.insert(name);
  return names;
}

/// Gives the views whose sinks are due.
Names publish_with_replays(Session& session, const CommitRequest& request) {
  Contention contention(session.database().store(), session.database().environment(), session.workspace().cancellation);
  while (true) {
    std::optional<Names> due;
    try {
      session.blaming_collection([&] {
        if (request.work) request.work();
        settle_views(session);
        due = refreshed_views(session.transaction().writes());
        session.publish(request.operation, request.message, &contention);
      });
      return std::move(*due);
    } catch (const LastingConflict&) {
      throw;
    } catch (const ConflictError&) {
      if (request.replay == Replay::never || !contention.may_repeat(contested_names(session.transaction().writes())))
        throw;
    }
    // Work that was cut short may have left a view half written.
    request.replay == Replay::conflicts&& due ? session.roll_back_conflicts() : session.roll_back();
  }
}

}  // namespace

void commit(Session& session, const CommitRequest& request) {
  const Names due = publish_with_replays(session, request);
  Report unread;
  Report& report = request.report != nullptr ? *request.report : unread;
  report.version = session.base()->version;
  const std::exception_ptr error = write_sinks(session.shared_database(), session.base(), due, report);
  if (error && request.throws_for_sinks) std::rethrow_exception(error);
}

}  // namespace lakelet

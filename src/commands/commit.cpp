#include "commands/commit.h"

#include "catalog/contention.h"
#include "commands/automatic_upkeep.h"
#include "commands/catching_up.h"
#include "sinks/delivery.h"
#include "sources/postgres/slot_hold.h"

namespace lakelet {
namespace {

/// The views whose sinks are written after a commit.
struct DueViews {
  /// The views of a refresh that the caller asked for, whether or not they changed.
  NameSet refreshed;
  /// The views that were built or caught up in passing, as when one is replaced.
  NameSet others{};
};

DueViews due_views(const Writes& writes) {
  DueViews due{writes.refreshed};
  for (const auto& [name, write] : writes.relations) {
    const Relation* relation = writes.own.find(name);
    if (relation == nullptr || !relation->view || due.refreshed.contains(name)) continue;
    if (relation->view->refresh || relation->table->changed == pending_version) due.others.insert(name);
  }
  for (const std::string& name : writes.untested) {
    due.refreshed.erase(name);
    due.others.erase(name);
  }
  return due;
}

/// The relations in which another writer's commit can conflict with this one.
NameSet contested_names(const Writes& writes) {
  NameSet names = writes.observed;
  for (const auto& [name, write] : writes.relations) names.insert(name);
  return names;
}

/// `leftovers` gets what has to be removed from servers by hand.
DueViews publish_with_replays(Session& session, const CommitRequest& request, std::vector<LakeletError>& leftovers) {
  Contention contention(session.database().store(), session.database().environment(), session.workspace().cancellation);
  while (true) {
    std::optional<DueViews> due;
    try {
      session.with_gc_conflicts([&] {
        if (request.work) request.work();
        catch_up_views(session, request.is_rollback,
                       request.awaited_edits != nullptr ? *request.awaited_edits : NameSet());
        due = due_views(session.transaction().writes());
        leftovers = release_removed_sources(session);
        session.publish(request.operation, request.message, &contention);
      });
      return std::move(*due);
    } catch (const UnretryableConflict&) {
      throw;
    } catch (const ConflictError&) {
      if (request.replay == Replay::never || !contention.may_repeat(contested_names(session.transaction().writes())))
        throw;
    }
    // Work that was cut short may have left a view half written.
    if (request.replay == Replay::only_conflicting && due) {
      session.roll_back_conflicts();
    } else {
      session.roll_back_for_replay();
    }
  }
}

/// A server that does not hear of a commit only keeps its log until the next.
void confirm_outside(Session& session, Report& report) {
  for (const auto& [address, hold] : std::exchange(session.outside_holds, {})) {
    try {
      with_lakelet_errors([&] { hold->confirm(*session.base()); });
    } catch (const LakeletError& error) {
      report.notices.emplace_back(error.what());
    }
  }
}

}  // namespace

void commit(Session& session, const CommitRequest& request) {
  std::vector<LakeletError> leftovers;
  const DueViews due = publish_with_replays(session, request, leftovers);
  Report unread;
  Report& report = request.report != nullptr ? *request.report : unread;
  report.version = session.base()->version;
  confirm_outside(session, report);
  for (const LakeletError& leftover : leftovers)
    report.notices.push_back(fmt::format("{}; {}", leftover.what(), leftover.hint()));
  const std::exception_ptr error = write_sinks(session.shared_database(), session.base(), due.refreshed, report);
  // The caller did not ask for these, so one that fails only stays behind, and its view's next refresh says why.
  write_sinks(session.shared_database(), session.base(), due.others, report);
  if (request.does_upkeep || !due.refreshed.empty() || !due.others.empty()) {
    for (std::string& notice : run_due_upkeep(session.shared_database())) report.notices.push_back(std::move(notice));
  }
  if (request.report == nullptr && !leftovers.empty()) throw LakeletError(leftovers.front());
  if (!error || !request.throws_for_sinks) return;
  try {
    std::rethrow_exception(error);
  } catch (const ConflictError& conflict) {
    // Callers answer a ConflictError by trying again, which is right only for work that does nothing but refresh.
    if (request.replay == Replay::only_conflicting) throw;
    throw LakeletError(fmt::format("version {} was committed, but then: {}", report.version, conflict.what()),
                       "do not repeat the transaction; the next refresh writes the sink");
  }
}

}  // namespace lakelet

// A Lake's methods for branches, tags, old versions and garbage collection.
#include <charconv>

#include "api/open_lake.h"
#include "catalog/history.h"
#include "catalog/refs.h"
#include "catalog/retention/expiry.h"
#include "catalog/sql_object.h"
#include "commands/branch_merge.h"
#include "commands/commit.h"
#include "commands/difference.h"
#include "commands/rollback.h"
#include "editing/row_edits.h"
#include "sources/files/file_source.h"
#include "upkeep/check.h"
#include "upkeep/collection.h"
#include "upkeep/retention.h"
#include "views/checks/check_views.h"

namespace lakelet {
namespace {

void write_refs(const DatabasePtr& database, const std::function<void(Log&)>& work) {
  database->check_writable();
  with_lakelet_errors([&] { work(database->log()); });
}

SnapshotPtr snapshot_of(Log& log, const Revision& revision) {
  const auto* name = std::get_if<std::string>(&revision.value);
  if (name == nullptr) return snapshot_at(log, {std::get<Version>(revision.value)});
  const LakePtr lake = log.latest();
  if (const auto ref = lake->refs.find(*name); ref != lake->refs.end() && !ref->second.pin) return ref->second.head;
  Version version = 0;
  const char* end = name->data() + name->size();
  if (const auto [stop, error] = std::from_chars(name->data(), end, version); error == std::errc() && stop == end)
    return snapshot_at(log, {version});
  std::vector<std::string> names = list_refs(*lake, RefKind::branch);
  std::ranges::move(list_refs(*lake, RefKind::tag), std::back_inserter(names));
  throw NotFoundError(fmt::format("there is no branch or tag named {}", *name),
                      fmt::format("give a version's number, or one of {}", fmt::join(names, ", ")));
}

}  // namespace

Timestamp resolve_cutoff(const Cutoff& cutoff, const Environment& environment) {
  const auto* age = std::get_if<std::chrono::microseconds>(&cutoff);
  if (age == nullptr) return std::get<Timestamp>(cutoff);
  if (age->count() < 0) throw InvalidInputError("older_than is a negative age", "give zero or more, or a time");
  return environment.now() - *age;
}

void Lake::create_branch(const std::string& name, std::optional<Version> version) {
  write_refs(state_->database(), [&](Log& log) { create_ref(log, RefKind::branch, name, version); });
}

void Lake::create_tag(const std::string& name, std::optional<Version> version) {
  write_refs(state_->database(), [&](Log& log) { create_ref(log, RefKind::tag, name, version); });
}

std::vector<std::string> Lake::branches() const {
  return list_refs(*state_->database()->log().latest(), RefKind::branch);
}

std::vector<std::string> Lake::tags() const { return list_refs(*state_->database()->log().latest(), RefKind::tag); }

void Lake::drop_branch(const std::string& name) {
  write_refs(state_->database(), [&](Log& log) { drop_ref(log, RefKind::branch, name); });
}

void Lake::drop_tag(const std::string& name) {
  write_refs(state_->database(), [&](Log& log) { drop_ref(log, RefKind::tag, name); });
}

Version Lake::merge_branch(const std::string& name) {
  return state_->call([&](Session& session) {
    const auto work = [&] {
      const SnapshotPtr theirs = ref_named(*session.database().log().latest(), RefKind::branch, name).head;
      std::vector<std::string> names;
      try {
        names = names_to_merge(session.snapshot(), *theirs, name);
      } catch (const ConflictError& refusal) {
        throw UnretryableConflict(refusal);
      }
      merge_names(session, *theirs, names, merge_file_source);
    };
    lakelet::commit(session, {.operation = "merge branch", .work = work, .throws_for_sinks = false});
    return session.base()->version;
  });
}

Table Lake::restore(const std::string& name, Version version) {
  return state_->call([&](Session& session) {
    transact(session, "restore", [&] { restore_table(session, canonical_name(name), version); });
    return committed_table(session, canonical_name(name));
  });
}

RollbackReport Lake::rollback(const Revision& target, const RollbackOptions& options) {
  return state_->call([&](Session& session) {
    RollbackReport report;
    Report outcome;
    const auto work = [&] { report = roll_back_to(session, *snapshot_of(session.database().log(), target), options); };
    const auto spell = [](const auto& value) { return fmt::format("to {}", value); };
    try {
      lakelet::commit(session, {.operation = "rollback",
                                .work = work,
                                .message = std::visit(spell, target.value),
                                .report = &outcome,
                                .is_rollback = true});
    } catch (LakeletError& error) {
      if (outcome.failures.empty()) throw;
      error.reword(fmt::format("the rollback was committed as version {}, but then: {}", outcome.version,
                               outcome.failures.front().message),
                   "the next refresh writes the sink, once it works again");
      throw;
    }
    report.version = outcome.version;
    report.writes = std::move(outcome.writes);
    report.detached_sinks = std::move(outcome.detached_sinks);
    return report;
  });
}

std::vector<Difference> Lake::diff(const Revision& against) const {
  return state_->call([&](Session& session) {
    const SnapshotPtr there = snapshot_of(session.database().log(), against);
    return session.with_gc_conflicts([&] { return list_differences(session, *there); });
  });
}

DifferingRows Lake::diff(const std::string& name, const Revision& against) const {
  return state_->call([&](Session& session) {
    const SnapshotPtr there = snapshot_of(session.database().log(), against);
    return session.with_gc_conflicts([&] { return find_differing_rows(session, there, canonical_name(name)); });
  });
}

std::vector<std::string> Lake::plain_views() const {
  const SnapshotPtr head = state_->head();
  std::vector<std::string> names;
  for (const auto& [key, object] : head->records.objects) {
    if (object->kind == ObjectKind::plain_view) names.push_back(object->name);
  }
  return names;
}

std::vector<CommitInfo> Lake::history(std::size_t limit, const std::optional<std::string>& table) const {
  std::vector<CommitInfo> commits = list_commits(state_->database()->log(), limit, table);
  for (CommitInfo& commit : commits) std::erase_if(commit.tables, is_check_view_name);
  return commits;
}

void Lake::set_retention(std::optional<std::chrono::microseconds> age) {
  with_lakelet_errors(
      [&] { lakelet::set_retention(*state_->database(), age ? std::optional(HistoryRetention{*age}) : std::nullopt); });
}

std::optional<std::chrono::microseconds> Lake::retention() const {
  const std::optional<HistoryRetention> retention = state_->database()->log().latest()->retention;
  return retention ? std::optional(retention->age) : std::nullopt;
}

std::uint64_t Lake::expire_snapshots(const Cutoff& older_than) {
  const DatabasePtr database = state_->database();
  database->check_writable();
  const Timestamp time = resolve_cutoff(older_than, database->environment());
  std::uint64_t count = 0;
  with_reserved_space(database->log(), [&] {
    state_->call([&](Session& session) {
      count = session.writable_transaction().expire(time);
      lakelet::commit(session, {.operation = expiry_operation, .replay = Replay::never});
    });
  });
  return count;
}

Collected Lake::garbage_collect(const CollectionOptions& options) {
  if (options.grace_period.count() < 0) throw InvalidInputError("grace_period is negative", "give zero or more");
  Expiry expiry;
  if (options.older_than && !options.dry_run) expiry.versions = expire_snapshots(*options.older_than);
  return state_->call([&](Session& session) {
    if (options.older_than && options.dry_run) {
      Log& log = session.database().log();
      const LakePtr lake = log.latest();
      expiry = plan_expiry(log, *lake, lake->retained_from,
                           resolve_cutoff(*options.older_than, session.database().environment()));
    }
    Collected counts = collect_garbage(session, options, expiry.retained_from);
    counts.expired = expiry.versions;
    return counts;
  });
}

std::vector<std::string> Lake::check() const {
  return state_->call([&](Session& session) { return check_lake(session); });
}

}  // namespace lakelet

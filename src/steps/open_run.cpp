#include "steps/open_run.h"

#include <duckdb/common/types/timestamp.hpp>
#include <typeinfo>

#include "catalog/history.h"
#include "commands/catching_up.h"
#include "steps/replay.h"
#include "steps/retention.h"
#include "steps/window.h"
#include "upkeep/maintenance.h"

namespace lakelet {
namespace {

std::string describe_time(Timestamp time) {
  return duckdb::Timestamp::ToString(duckdb::timestamp_t(time.time_since_epoch().count())) + " UTC";
}

[[noreturn]] void throw_missing(const Snapshot& snapshot, const std::string& name) {
  std::string hint = "it has no version that is stamped at or before this run's f";
  try {
    snapshot.at(name);
  } catch (const NotFoundError& error) {
    hint = error.hint();
  }
  throw MissingSourceAsset(fmt::format("{} is not published yet", name), hint);
}

bool has_same_relations(const Snapshot& a, const Snapshot& b) {
  return a.schemas == b.schemas && a.records.objects == b.records.objects &&
         std::ranges::equal(a.relations, b.relations, [](const auto& x, const auto& y) {
           return x.first == y.first && x.second.table == y.second.table && x.second.view == y.second.view &&
                  x.second.source == y.second.source;
         });
}

}  // namespace

bool lists_table(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::any_of(names,
                             [&](const std::string& one) { return StringUtil::CIEquals(canonical_name(one), name); });
}

bool has_lost_output(const Snapshot& snapshot, const StepDefinition& step, const StepRecord& last) {
  return std::ranges::any_of(last.outputs, [&](const std::string& table_id) {
    const Relation* table = snapshot.find_by_id(table_id);
    return table == nullptr || !lists_table(step.writes, table->name);
  });
}

OpenRun::OpenRun(const DatabasePtr& database, const std::string& step, const RunOptions& options,
                 const StepDefinition* declared)
    : session_(database),
      name_(step),
      declared_(declared),
      earlier_(find_record(session_.base()->records.steps, step)) {
  if (step.empty() || step.find('\0') != std::string::npos) {
    throw InvalidInputError(fmt::format("{:?} cannot be the name of a step", step), "give it some letters");
  }
  database->check_writable();
  choose_window(options);
  if (is_replay()) session_.with_gc_conflicts([&] { undo_earlier_attempt(); });
  lookups_.emplace(session_.user_connection(),
                   LookupOverrides{.version_to_read = std::bind_front(&OpenRun::version_to_read, this)});
}

void OpenRun::choose_window(const RunOptions& options) {
  record_.f = options.f.value_or(session_.database().environment().now());
  if (declared_ != nullptr) record_.code = declared_->code;
  if (!earlier_) return;
  if (!options.f && record_.f == earlier_->f) record_.f += std::chrono::microseconds(1);
  if (record_.f < earlier_->f) {
    throw DeltaError(fmt::format("the step {} cannot run at {}, since it last ran at {}", name_,
                                 describe_time(record_.f), describe_time(earlier_->f)),
                     "give that f to replay it, or backfill under a later one");
  }
  record_.previous_f = is_replay() ? earlier_->previous_f : earlier_->f;
  if (declared_ == nullptr) record_.code = earlier_->code;
  if (options.full || record_.code != earlier_->code) return;
  if (declared_ != nullptr && has_lost_output(session_.snapshot(), *declared_, *earlier_)) return;
  record_.read = record_.read_before = is_replay() ? earlier_->read_before : earlier_->read;
}

void OpenRun::undo_earlier_attempt() {
  for (const auto& [table_id, earlier] : earlier_->written) {
    const Relation* relation = session_.base()->find_by_id(table_id);
    if (relation == nullptr) continue;
    const RunMark last = relation->table->mark.value_or(RunMark());
    outputs_[relation->name] = {.mark = {last.kind, std::max(last.f, record_.f)},
                                .earlier = earlier,
                                .obstacle = undo_output(session_, relation->name, earlier)};
  }
}

void OpenRun::check_declared(const std::string& name, bool writes) const {
  if (declared_ == nullptr || lists_table(declared_->writes, name)) return;
  if (!writes && lists_table(declared_->reads, name)) return;
  const char* list = writes ? "writes" : "reads";
  throw DeltaError(fmt::format("the step {} {} {}, but does not declare that", name_, list, name),
                   fmt::format("add it to {}=[...], from which the order of the models follows", list));
}

const Relation* OpenRun::version_to_read(const Relation& relation) {
  check_declared(relation.name, false);
  check_undone(relation.name);
  // To a replay, a table that its earlier attempt created does not exist until something else has written it.
  const auto own = outputs_.find(relation.name);
  if (own != outputs_.end() && own->second.earlier && own->second.earlier->before == 0 && own->second.effects.empty() &&
      relation.table->row_count == 0) {
    return nullptr;
  }
  if (relation.version == pending_version) {
    if (!relation.table->mark || relation.table->mark->f <= record_.f) return &relation;
    throw DeltaError(fmt::format("{} has both this run's rows and rows that are stamped after its f", relation.name),
                     "to read a table that another step appends to as well, run under a later f");
  }
  if (!older_versions_.contains(relation.name)) {
    TablePtr table = version_as_of(session_.database().log(), relation, record_.f);
    if (table == relation.table) return &relation;
    older_versions_[relation.name] = table ? std::optional(Relation{relation.name, std::move(table)}) : std::nullopt;
  }
  const std::optional<Relation>& older = older_versions_.at(relation.name);
  return older ? &*older : nullptr;
}

const Relation& OpenRun::visible_version(const std::string& name) {
  const Relation* latest = session_.snapshot().find(name);
  const Relation* seen = latest != nullptr ? version_to_read(*latest) : nullptr;
  if (seen == nullptr) throw_missing(session_.snapshot(), name);
  return *seen;
}

void OpenRun::read_with_sql(const std::function<void()>& query) {
  session_.check_temporary_writes_kept();
  const Snapshot before = session_.snapshot();
  const LookupScope lookups(session_.user_connection());
  try {
    session_.with_savepoint([&] {
      query();
      if (has_same_relations(before, session_.snapshot())) return;
      throw DeltaError("a run's SQL cannot write to the lake, since a replay could not take that back",
                       "pass a SELECT's result to append_table, merge_table, upsert_table or write_table");
    });
  } catch (const NotFoundError&) {
    for (const std::string& name : lookups.requested_names()) visible_version(name);
    throw;
  }
}

OpenRun::Window OpenRun::window_of(const std::string& name) {
  Window window{visible_version(name), std::nullopt};
  if (const auto own = outputs_.find(name); own != outputs_.end()) {
    const Relation* committed = session_.base()->find(name);
    if (committed == nullptr) throw_missing(*session_.base(), name);
    window.relation = *committed;
    if (const auto& earlier = own->second.earlier) {
      if (earlier->before == 0) throw_missing(Snapshot(), name);
      window.relation.table = earlier_version(session_.database().log(), committed->table, earlier->before);
    }
    if (!window.relation.table) {
      throw DeltaError(fmt::format("the version of {} before the step's last run has expired", name),
                       "run under a later f");
    }
  }
  if (const auto read = record_.read_before.find(name); read != record_.read_before.end()) window.since = read->second;
  return window;
}

void OpenRun::note_read(const Window& window) {
  record_.read[window.relation.name] = {window.relation.table->id, window.relation.table->changed};
}

void OpenRun::check_undone(const std::string& name) const {
  const auto own = outputs_.find(name);
  if (own == outputs_.end() || !own->second.obstacle) return;
  throw DeltaError(fmt::format("the replay of {} cannot take its earlier rows out of {}, since {}", name_, name,
                               *own->second.obstacle),
                   "run under a later f, or write the table's complete state");
}

bool OpenRun::write(const Write& request, StepData data, const std::function<Checksum(TableWrite&)>& work) {
  const std::string& name = request.name;
  check_declared(name, true);
  check_retention(name, request.retention);
  if (!request.is_complete) check_undone(name);
  RunMark mark{request.kind, record_.f};
  if (const Relation* relation = session_.snapshot().find(name); relation != nullptr && relation->table->mark) {
    mark.f = std::max(mark.f, relation->table->mark->f);
  }
  if (request.kind != TableKind::append && mark.f > record_.f) {
    throw DeltaError(fmt::format("{} is stamped {}, which is after this run's f", name, describe_time(mark.f)),
                     "an older state must not replace a newer one: run under a later f");
  }
  std::optional<std::uint64_t> threshold;
  if (request.kind == TableKind::merge) {
    if (request.retention.time) mark.retained_from = record_.f - *request.retention.time;
    mark.retained_runs = request.retention.runs;
    threshold = compact_threshold(request.compact_threshold);
  }

  Checksum effect = 0;
  try {
    session_.with_savepoint([&] {
      TableWrite table_write(session_, name, record_.f, std::move(data));
      effect = session_.with_gc_conflicts([&] { return work(table_write); });
      if (session_.snapshot().find(name) == nullptr) return;
      if (request.kind == TableKind::append) drop_old_rows(session_, name, record_.f, request.retention);
      if (session_.snapshot().at(name).version == pending_version) session_.writable_transaction().mark(name, mark);
      catch_up_views(session_);
    });
  } catch (const InvalidInputError& error) {
    if (typeid(error) != typeid(InvalidInputError) && typeid(error) != typeid(ConstraintError)) throw;
    throw DeltaError(error.what(), error.hint());
  }
  if (session_.snapshot().find(name) == nullptr) return false;

  Output& output = outputs_[name];
  const std::size_t number = output.effects.size();
  output.effects.push_back(effect);
  output.mark = mark;
  output.compact_threshold = threshold;
  // Where the earlier attempt could not be undone, the effect is already the difference from that.
  if (std::exchange(output.obstacle, std::nullopt)) {
    output.earlier->before = unknown_version;
    output.earlier->effects.clear();
  }
  if (!output.earlier) return effect != 0;
  return effect != (number < output.earlier->effects.size() ? output.earlier->effects[number] : 0);
}

bool OpenRun::finish_output(const std::string& name, Output& output) {
  check_undone(name);
  PendingCommit& transaction = session_.writable_transaction();
  const std::string id = session_.snapshot().at(name).table->id;
  const auto is_written = [&] { return session_.snapshot().at(name).version == pending_version; };
  if (output.earlier && is_written() && is_unchanged_from_base(session_, name)) transaction.revert(name);
  if (is_written() || output.mark.kind != TableKind::append) transaction.observe(name);
  if (!is_written() && !output.earlier) return false;

  const Relation* committed = session_.base()->find(name);
  StepOutput& written = record_.written[id] =
      output.earlier.value_or(StepOutput{.before = committed != nullptr ? committed->table->changed : 0});
  written.effects = output.effects;
  if (!is_written()) return false;
  written.after = pending_version;
  output.mark.skipped = skipped_;
  transaction.mark(name, output.mark);
  return true;
}

void OpenRun::note_declared_tables() {
  if (declared_ == nullptr) return;
  for (const std::string& input : declared_->reads) {
    const Relation* relation = session_.base()->find(canonical_name(input));
    const TablePtr seen =
        relation != nullptr ? version_as_of(session_.database().log(), *relation, record_.f) : nullptr;
    if (seen) record_.inputs[relation->name] = {seen->id, seen->changed};
  }
  for (const std::string& output : declared_->writes) {
    if (const Relation* relation = session_.snapshot().find(canonical_name(output))) {
      record_.outputs.push_back(relation->table->id);
    }
  }
}

void OpenRun::compact() {
  for (const auto& [name, output] : outputs_) {
    const Relation* relation = session_.base()->find(name);
    if (!output.compact_threshold || relation == nullptr) continue;
    const std::uint64_t bytes = uncompacted_bytes(*relation->table, session_.workspace().tuning);
    if (bytes == 0 || bytes < *output.compact_threshold) continue;
    try {
      maintain_table(session_.shared_database(), relation->table->id);
    } catch (const LakeletError&) {
      // The run has committed, so it must not be seen to fail. The next one tries again.
      return;
    }
  }
}

RunOutcome OpenRun::finish() {
  std::vector<std::string> changed;
  for (auto& [name, output] : outputs_) {
    if (finish_output(name, output)) changed.push_back(session_.snapshot().at(name).name);
  }
  note_declared_tables();
  StepRecord repeated = record_;
  if (earlier_) repeated.commit = earlier_->commit;
  if (!earlier_ || repeated != *earlier_) session_.writable_transaction().set_step(name_, record_);
  return {std::move(changed), skipped_};
}

}  // namespace lakelet

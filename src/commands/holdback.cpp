#include "commands/holdback.h"

#include "catalog/objects/comments.h"
#include "commands/refresh_order.h"
#include "plan/translation/bound_query.h"
#include "query/objects/object_definitions.h"
#include "views/checks/check_views.h"
#include "views/view_columns.h"

namespace lakelet {

bool is_redefined(const Session& session, const std::string& name) {
  const Writes& writes = session.transaction().writes();
  const auto schema_in = [&](const Snapshot& snapshot) {
    const Relation* relation = snapshot.find(name);
    return relation != nullptr ? relation->table->schema : nullptr;
  };
  return writes.records.objects.contains(name) || writes.records.objects.contains(relation_key(name)) ||
         (writes.relations.contains(name) && schema_in(writes.own) != schema_in(*session.base()));
}

bool Holdback::admit(const std::string& name, const NameSet& inputs, const CheckRole* role) {
  if (role != nullptr) {
    roles_.insert_or_assign(name, *role);
    stage_.check_titles[name] = check_title(*role);
  }
  for (const std::string& input : inputs) readers_[input].insert(name);
  for (const std::string& input : inputs) {
    if (stage_.unready.contains(input)) hold(name, input);
  }
  for (const std::string& input : inputs) {
    const auto early = stage_.provisional.find(input);
    if (early != stage_.provisional.end() && role == nullptr) hold_guarded(name, early->second);
  }
  // A test that failed in an earlier refresh of the run is unready already.
  if (role != nullptr && role->on_fail == OnFail::error && stage_.unready.contains(name)) {
    for (const std::string& guard : role->guards) hold_guarded(guard, name);
  }
  return !stage_.unready.contains(name);
}

void Holdback::hold(const std::string& name, const std::string& cause) {
  if (!stage_.unready.emplace(name, cause).second) return;
  stage_.done.erase(name);
  stage_.provisional.erase(name);
  undo(name);
  if (const auto role = roles_.find(name); role != roles_.end()) {
    std::erase_if(report_.checks, [&](const CheckReport& check) {
      return check.name == check_title(role->second) && !stage_.failed.contains(name);
    });
    // A check that only warns, and did so before, vouches for nothing, unless it is itself at fault.
    const Relation* stored = session_.snapshot().find(name);
    const bool was_strict = stored != nullptr && stored->check()->on_fail == OnFail::error;
    if (role->second.on_fail == OnFail::warn && !was_strict && !cause.empty()) return;
    for (const std::string& guard : role->second.guards) hold_guarded(guard, name);
  }
  for (const std::string& reader : NameSet(readers_[name])) hold(reader, name);
}

void Holdback::hold_guarded(const std::string& name, const std::string& cause) {
  if (!checks_gate_) return;
  if (!stage_.untested.contains(name) || stage_.is_lost(cause)) return hold(name, cause);
  if (stage_.unready.contains(name) || !stage_.provisional.emplace(name, cause).second) return;
  for (const std::string& reader : NameSet(readers_[name])) {
    if (!roles_.contains(reader)) hold_guarded(reader, cause);
  }
}

void Holdback::undo(const std::string& name) {
  PendingCommit& transaction = session_.writable_transaction();
  const Snapshot& base = *session_.base();
  const bool was_dropped = session_.snapshot().find(name) == nullptr;
  for (const Snapshot* side : {&session_.snapshot(), &base}) {
    for (const std::string& check : side->checks_of(name)) transaction.revert(check);
  }
  transaction.revert(name);
  for (const std::string& key : {name, relation_key(name)}) {
    transaction.set_object(key, find_record(base.records.objects, key));
    for (const ObjectPtr& comment : comments_of(base, key)) transaction.set_object(comment->key(), comment);
  }
  for (const auto& [sink_name, sink] : base.records.sinks) {
    if (was_dropped && StringUtil::CIEquals(sink->view, name)) transaction.set_sink(sink_name, *sink);
  }
  const auto is_it = [&](const auto& part) { return StringUtil::CIEquals(part.name, name); };
  std::erase_if(report_.sources, is_it);
  std::erase_if(report_.views, is_it);
  std::erase_if(report_.actions, is_it);
  for (const std::string& check : base.checks_of(name))
    std::erase(report_.dropped, check_title(*base.at(check).check()));
}

NameSet Holdback::edits_that_break(const std::string& name) {
  const Relation* relation = session_.snapshot().find(name);
  const ObjectPtr plain = find_object(session_.snapshot(), ObjectKind::plain_view, name);
  const LookupScope lookups(session_.connection());
  try {
    if (plain) check_object(session_, *plain, name);
    if (relation == nullptr || !relation->view) return {};
    const ViewDefinition& definition = *relation->view->definition;
    check_inputs_still_fit(session_, *relation);
    if (!definition.uses.empty()) bind_query(session_.connection(), {definition.settings.query});
    return {};
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError&) {
    session_.connection().roll_back();
  }
  NameSet edits = with_uses(lookups.requested_names(), lookups.uses());
  // A macro that is gone leaves no trace in the lookups.
  for (const auto& [key, object] : session_.transaction().writes().records.objects) {
    const ObjectKind kind = split_key(key).first;
    if (!object && (kind == ObjectKind::macro || kind == ObjectKind::table_macro)) edits.insert(key);
  }
  std::erase_if(edits, [&](const std::string& edit) { return !is_redefined(session_, edit); });
  return edits;
}

void Holdback::finish() {
  for (std::size_t count = 0; std::exchange(count, stage_.unready.size()) != stage_.unready.size();) {
    for (const auto& [name, cause] : std::map(stage_.unready)) {
      if (!stage_.is_lost(name)) continue;
      for (const std::string& edit : edits_that_break(name)) hold(edit, name);
    }
  }
  for (const auto& [name, cause] : stage_.provisional) {
    session_.writable_transaction().note_untested(name);
    stage_.done.erase(name);
  }
}

}  // namespace lakelet

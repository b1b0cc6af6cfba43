#include "commands/catching_up.h"

#include "catalog/objects/guards.h"
#include "catalog/objects/index_names.h"
#include "catalog/sql_object.h"
#include "commands/object_users.h"
#include "commands/view_definition.h"
#include "views/checks/check_views.h"
#include "views/checks/rules.h"
#include "views/view_columns.h"

namespace lakelet {
namespace {

bool has_read_all(const Session& session, const ViewInput& input, const ReadPosition& read) {
  const Relation* relation = session.snapshot().find(input.name);
  return relation != nullptr && relation->table->id == input.table_id &&
         session.transaction().position(input.name) == read;
}

/// A commit can only record that a view has read all of that commit's writes to a table, or none.
bool has_read_some_writes(const Session& session, const View& view) {
  for (std::size_t i = 0; i < view.positions.size(); ++i) {
    const ReadPosition& read = view.positions[i];
    if (read.version == pending_version && !has_read_all(session, view.definition->inputs[i], read)) return true;
  }
  return false;
}

/// A check's query names its subject, so a rename drops it. This declares it again under the new name.
void move_checks_of_renamed(Session& session) {
  std::map<std::string, std::vector<Check>> moved;
  for (const auto& [name, write] : session.transaction().writes().relations) {
    const Relation* old = write.table ? nullptr : session.base()->find(name);
    const CheckRole* role = old != nullptr ? old->check() : nullptr;
    const Relation* subject =
        role != nullptr && !role->is_test() ? session.base()->find(role->guards.front()) : nullptr;
    const Relation* renamed = subject != nullptr ? session.snapshot().find_by_id(subject->table->id) : nullptr;
    if (renamed == nullptr || StringUtil::CIEquals(renamed->name, subject->name)) continue;
    if (session.snapshot().checks_of(renamed->name).empty())
      moved[renamed->name].emplace_back(rule_from_json(role->rule), role->on_fail);
  }
  for (const auto& [subject, checks] : moved) declare_checks(session, subject, checks);
}

/// Whether the view has read all the rows of those of its inputs that `counts`.
bool has_read(const Session& session, const View& view, const std::function<bool(const std::string&)>& counts) {
  if (view.definition->engine.empty() || find_changed_use(session.snapshot(), view.definition->uses)) return false;
  return std::ranges::equal(view.definition->inputs, view.positions,
                            [&](const ViewInput& input, const ReadPosition& read) {
                              return !counts(input.name) || has_read_all(session, input, read);
                            });
}

/// Whether the check must pass, guards one of `names`, and has yet to see that one's rows.
bool is_owed(const Session& session, const Relation& check, const NameSet& names) {
  const CheckRole* role = check.check();
  if (role == nullptr || role->on_fail == OnFail::warn) return false;
  return std::ranges::any_of(role->guards, [&](const std::string& guard) {
    // A plain view's rows are those of the check's inputs.
    const bool is_plain = session.snapshot().find(guard) == nullptr;
    return names.contains(guard) && !has_read(session, *check.view, [&](const std::string& input) {
             return is_plain || StringUtil::CIEquals(input, guard);
           });
  });
}

std::vector<const Relation*> checks_in(const Snapshot& snapshot) {
  std::vector<const Relation*> checks;
  for (const auto& [name, relation] : snapshot.relations) {
    if (relation.check() != nullptr) checks.push_back(&relation);
  }
  return checks;
}

void run_owed_checks(Session& session) {
  const Writes& writes = session.transaction().writes();
  NameSet names = names_to_vouch_for(writes);
  const std::vector<const Relation*> checks = names.empty() ? std::vector<const Relation*>() : checks_in(writes.own);
  if (checks.empty()) return;
  // A view further up may have been committed untested, for a step.
  names = with_upstream(writes.own, std::move(names));
  std::vector<ViewSpecification> due;
  for (const Relation* check : checks) {
    const auto is_untested = [&](const std::string& guard) { return writes.untested.contains(guard); };
    if (std::ranges::none_of(check->check()->guards, is_untested) &&
        (names.contains(check->name) || is_owed(session, *check, names)))
      due.push_back(specify_stored_check(*check));
  }
  for (const ViewSpecification& check : due) {
    if (!has_read(session, *session.snapshot().at(check.name).view, [](const std::string&) { return true; }))
      run_check(session, check, session.database().environment().now(), false);
    refuse_failing_rows(session, check);
  }
}

/// Notes which of the written views are made from rows that have not passed their checks, so that their sinks wait.
void note_untested_views(Session& session) {
  const std::vector<const Relation*> checks = checks_in(session.snapshot());
  for (const auto& [name, sink] : session.snapshot().records.sinks) {
    const NameSet names = with_upstream(session.snapshot(), {sink->view});
    if (std::ranges::any_of(checks, [&](const Relation* check) { return is_owed(session, *check, names); }))
      session.writable_transaction().note_untested(sink->view);
  }
}

}  // namespace

void check_views_still_fit(Session& session, const NameSet& awaited_edits) {
  for (const auto& [name, relation] : session.snapshot().relations) {
    const bool may_break = session.database().options().may_break_views || awaited_edits.contains(name);
    if (relation.view && !may_break) check_inputs_still_fit(session, relation);
  }
  check_users_still_fit(session, awaited_edits);
}

void catch_up_views(Session& session, bool is_rollback, const NameSet& awaited_edits) {
  const Relations& relations = session.snapshot().relations;
  const auto is_halfway = [&](const auto& entry) {
    return entry.second.view && has_read_some_writes(session, *entry.second.view);
  };
  if (!session.transaction().has_writes()) return;
  for (auto view = relations.begin(); (view = std::ranges::find_if(relations, is_halfway)) != relations.end();) {
    refresh_view(session, {view->second.name, view->second.view->definition->settings}, view->second.view->refreshed_at,
                 false);
  }
  if (is_rollback) return note_untested_views(session);
  check_new_names_for_cycles(session);
  if (const auto repeated = find_repeated_index_name(session.transaction().writes(), session.snapshot()))
    throw InvalidInputError(*repeated, "drop one of them first, since the indexes of a schema need different names");
  move_checks_of_renamed(session);
  run_owed_checks(session);
  check_views_still_fit(session, awaited_edits);
}

}  // namespace lakelet

#include "catalog/conflicts.h"

#include "table/edits.h"
#include "table/key_index.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_conflict(const std::string& what) {
  throw ConflictError("another writer " + what + " in the meantime", "try again");
}

Version version_of(const Snapshot& snapshot, const std::string& name) {
  const Relation* relation = snapshot.find(name);
  return relation != nullptr ? relation->version : 0;
}

RowIdSet edited_rows(Workspace& workspace, const Changes& changes) {
  RowIdSet ids;
  for (const ChangePtr& change : changes) {
    if (change->edits) ids.add_all(edited_row_ids(workspace, change->edits));
  }
  return ids;
}

void check_rows(Workspace& workspace, Log& log, const Draft& draft, const Relation& seen, const Relation& latest) {
  const RowIdSet ours = edited_rows(workspace, draft.changes);
  if (!ours.empty() && ours.intersects(edited_rows(workspace, log.changes_since(seen.table->version, *latest.table)))) {
    throw_conflict("changed the same rows of " + latest.name);
  }
  TableVersion rebased = *latest.table;
  for (const ChangePtr& change : draft.changes) apply_change(*change, rebased);
  for (const ChangePtr& change : draft.changes) {
    if (const std::optional<std::string> key = find_duplicate_key(workspace, rebased, change->keys)) {
      throw_conflict(fmt::format("inserted the key {} into {}", *key, latest.name));
    }
  }
}

void check_inputs(const Relation& view, const Uncommitted& transaction, const Snapshot& head) {
  for (std::size_t i = 0; i < view.view->positions.size(); ++i) {
    const ViewInput& input = view.view->definition->inputs[i];
    const bool moved = version_of(transaction.base, input.name) != version_of(head, input.name);
    if (!moved) continue;
    // The view would claim a version of its input that includes rows it has not seen.
    if (view.view->positions[i].version == pending_version) throw_conflict("changed " + input.name);
    const Relation* latest = head.find(input.name);
    if (latest == nullptr || latest->table->id != input.table_id) throw_conflict("dropped " + input.name);
  }
}

/// Whether `name` reads `target`, however indirectly, once the transaction follows `head`.
bool reaches(const std::string& name, const std::string& target, const Uncommitted& transaction, const Snapshot& head,
             std::set<std::string, NameOrder>& seen) {
  const Relation* relation = (transaction.drafts.contains(name) ? transaction.own : head).find(name);
  if (relation == nullptr || !relation->view || !seen.insert(name).second) return false;
  return std::ranges::any_of(relation->view->definition->inputs, [&](const ViewInput& input) {
    return duckdb::StringUtil::CIEquals(input.name, target) || reaches(input.name, target, transaction, head, seen);
  });
}

}  // namespace

void check_conflicts(Workspace& workspace, Log& log, const Uncommitted& transaction, const Snapshot& head) {
  const auto& [base, own, drafts] = transaction;
  for (const auto& [name, draft] : drafts) {
    if (const Relation* relation = own.find(name); relation != nullptr && relation->view) {
      check_inputs(*relation, transaction, head);
      if (std::set<std::string, NameOrder> seen; reaches(name, name, transaction, head, seen)) {
        throw_conflict("made a view read " + name);
      }
    }
    // Dropping or replacing a table was checked against the views that read it then.
    if (!draft.table || draft.table->version == pending_version) {
      for (const std::string& reader : head.readers_of(name)) {
        if (version_of(base, reader) != version_of(head, reader)) throw_conflict("changed the view " + reader);
      }
    }
    if (version_of(base, name) == version_of(head, name)) continue;
    const Relation* latest = head.find(name);
    if (draft.exclusive || latest == nullptr || latest->table->id != draft.table->id) throw_conflict("changed " + name);
    check_rows(workspace, log, draft, base.at(name), *latest);
  }

  for (const auto& [name, relation] : own.relations) {
    const std::string schema = QualifiedName::parse(name).schema;
    if (drafts.contains(name) && base.schemas.contains(schema) && !head.schemas.contains(schema)) {
      throw_conflict("dropped the schema " + schema);
    }
  }
  for (const auto& [name, relation] : head.relations) {
    const std::string schema = QualifiedName::parse(name).schema;
    if (!drafts.contains(name) && base.schemas.contains(schema) && !own.schemas.contains(schema)) {
      throw_conflict("created " + name);
    }
  }
}

}  // namespace lakelet

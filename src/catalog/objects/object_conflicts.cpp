#include "catalog/objects/object_conflicts.h"

#include "catalog/conflicts.h"
#include "catalog/objects/comments.h"
#include "catalog/objects/dependencies.h"

namespace lakelet {
namespace {

void check_same_objects(const Writes& writes, const Snapshot& base, const Snapshot& head) {
  for (const auto& [key, object] : writes.records.objects) {
    const ObjectPtr seen = find_record(base.records.objects, key);
    const ObjectPtr latest = find_record(head.records.objects, key);
    if (seen != latest && (!seen || !latest || !seen->has_text_of(*latest)))
      throw_conflict("changed " + describe_key(head, key));
  }
}

/// The definitions that the branch would have after the commit.
Snapshot combined(const Writes& writes, const Snapshot& base, const Snapshot& head, const ObjectKeys& ours) {
  Snapshot after = head;
  after.records.apply(writes.records);
  for (const auto& [name, write] : writes.relations) {
    if (!write.exclusive && !ours.contains(relation_key(name))) continue;
    after.relations.erase(name);
    if (const Relation* own = writes.own.find(name)) after.relations.emplace(own->name, *own);
  }
  after.schemas.insert(writes.own.schemas.begin(), writes.own.schemas.end());
  for (const std::string& schema : base.schemas) {
    if (!head.schemas.contains(schema) || !writes.own.schemas.contains(schema)) after.schemas.erase(schema);
  }
  return after;
}

/// Each object needs its name and its schema, and each comment its subject.
void check_places(const Snapshot& after) {
  for (const auto& [key, object] : after.records.objects) {
    if (object->kind == ObjectKind::comment) {
      if (has_subject(after, subject_of_comment(key))) continue;
      // A view may have lost a column long ago, in a refresh that was kept after a conflict while its comment was not.
      const CommentSubject subject = subject_of_comment(key);
      const Relation* relation = subject.column ? after.find(split_key(subject.key).second) : nullptr;
      if (relation != nullptr && (relation->view || relation->source)) continue;
      throw_conflict(fmt::format("changed {} or its subject", describe_key(after, key)));
    }
    if (object->kind == ObjectKind::plain_view && after.find(object->name) != nullptr)
      throw_conflict("created " + object->name);
    const std::string schema = QualifiedName::parse(object->name).schema;
    if (schema != default_schema && !after.schemas.contains(schema))
      throw_conflict(fmt::format("changed the schema {} or the {}", schema, key));
  }
}

void check_users(const Snapshot& after, const ObjectKeys& ours, const ObjectKeys& theirs) {
  const Users users(after);
  const ObjectKeys ours_affect = users.affected_by(ours);
  const ObjectKeys theirs_affect = users.affected_by(theirs);
  for (const std::string& key : ours_affect) {
    if (!theirs_affect.contains(key)) continue;
    const auto [kind, name] = split_key(key);
    const Relation* relation = kind == ObjectKind::plain_view ? after.find(name) : nullptr;
    // Conflicts among relations alone have finer rules of their own.
    if (relation != nullptr && (!relation->view || relation->view->definition->uses.empty())) continue;
    if (relation != nullptr || after.records.objects.contains(key))
      throw_conflict(fmt::format("changed {} or what it uses", describe_key(after, key)));
  }
  if (const std::vector<std::string> cycle = find_cycle(after, ours); !cycle.empty())
    throw_conflict(fmt::format("made {} part of a cycle", describe_key(after, cycle.front())));
}

/// A table's new defaults and constraints were bound only with the macros and types that their writer saw.
void check_table_users(const Snapshot& base, const Snapshot& writer, const Snapshot& other) {
  std::optional<ObjectKeys> changed;
  for (const auto& [name, relation] : writer.relations) {
    const Relation* old = base.find(name);
    const Schema& schema = *relation.table->schema;
    if (old != nullptr && same_constraints(*old->table->schema, schema)) continue;
    if (!changed) changed = redefined_between(base, other);
    for (const std::string& key : keys_in_defaults(writer, schema)) {
      if (changed->contains(key)) throw_conflict(fmt::format("changed the {} or the table {}", key, name));
    }
  }
}

}  // namespace

void check_objects(const Writes& writes, const Snapshot& base, const Snapshot& head) {
  if (base.records.objects.empty() && head.records.objects.empty() && writes.records.objects.empty()) return;
  check_same_objects(writes, base, head);
  check_table_users(base, writes.own, head);
  const ObjectKeys ours = redefined_by(writes, base);
  if (ours.empty() && writes.records.objects.empty() && writes.own.schemas == base.schemas) return;
  check_table_users(base, head, writes.own);
  const Snapshot after = combined(writes, base, head, ours);
  check_places(after);
  if (const ObjectKeys theirs = redefined_between(base, head); !ours.empty() && !theirs.empty())
    check_users(after, ours, theirs);
}

}  // namespace lakelet

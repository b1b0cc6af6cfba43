#include "catalog/conflicts.h"

#include "catalog/history.h"
#include "catalog/objects/guards.h"
#include "catalog/objects/index_names.h"
#include "catalog/objects/object_conflicts.h"
#include "catalog/sql_object.h"
#include "columnar/row_encoder.h"
#include "table/added_columns.h"
#include "table/constraints/declared_indexes.h"
#include "table/constraints/enforcement.h"
#include "table/edits.h"
#include "table/key_index.h"

namespace lakelet {
namespace {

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

/// Whether a row is edited in both. It reads the edits of the side that has fewer, and looks for them in the other.
bool edit_same_rows(Workspace& workspace, const Changes& ours, const Changes& theirs) {
  const auto count = [](const Changes& changes) {
    std::uint64_t entries = 0;
    for (const ChangePtr& change : changes) entries += change->edits ? change->edits->entries() : 0;
    return entries;
  };
  const auto [fewer, more] = count(ours) < count(theirs) ? std::tie(ours, theirs) : std::tie(theirs, ours);
  const std::vector<RowId> ids = edited_rows(workspace, fewer).to_vector();
  bool found = false;
  for (auto change = more.begin(); change != more.end() && !ids.empty() && !found; ++change) {
    if (!(*change)->edits) continue;
    FieldIds fields = (*change)->patched_fields;
    fields.insert(fields.begin(), deleted_field);
    FieldEdits edits(workspace, {(*change)->edits});
    for (const FieldId field : fields) {
      edits.select(field, ids.front(), ids.back());
      edits.match(ids.data(), ids.size(), [&](idx_t /*row*/, ByteView /*value*/) { found = true; });
    }
  }
  return found;
}

bool any(const Changes& changes, bool (*holds)(const Change&)) {
  return std::ranges::any_of(changes, [&](const ChangePtr& change) { return holds(*change); });
}

bool replaces(const Change& change) { return change.replacement != nullptr; }
bool edits(const Change& change) { return change.edits != nullptr; }
bool fills_columns(const Change& change) { return !change.added_columns.empty(); }
bool claims_keys(const Change& change) { return change.claim.has_value(); }

/// Whether `schema` asks something of every row that rows written under `earlier` need not meet.
bool demands_more(const Schema& schema, const Schema& earlier) {
  if (constrains_anew(schema, earlier)) return true;
  return std::ranges::any_of(schema.fields, [&](const Field& field) {
    const Field* old = earlier.find(field.id);
    if (old != nullptr) return old->nullable && !field.nullable;
    return !field.nullable || !field.default_sql.empty() || earlier.find(field.name) != nullptr;
  });
}

bool lacks_a_field(const Schema& schema, const Schema& earlier) {
  return !std::ranges::all_of(earlier.fields, [&](const Field& field) { return schema.find(field.id); });
}

bool brings_claimed_key(Workspace& workspace, const KeyClaim& claim, const TableHistory& theirs) {
  const Schema& schema = *theirs.later->schema;
  if (claim.fields.empty() || !std::ranges::all_of(claim.fields, [&](FieldId id) { return schema.find(id); })) {
    return any(theirs.changes, [](const Change& change) { return !change.added.empty() || replaces(change); });
  }
  IndexCursor claimed(workspace, {claim.keys}, MergeRule::sum);
  bool found = false;
  ByteBuffer key;
  read_touched_rows(workspace, theirs, schema.select(claim.fields), [&](DataChunk& rows, Weight weight) {
    const RowEncoder encoder(rows, claim.fields.size(), Equality::sql);
    for (idx_t row = 0; row < rows.size() && weight > 0 && !found; ++row) {
      key.clear();
      encoder.encode(row, key);
      claimed.scan_prefix(key.view());
      found = claimed.valid();
    }
  });
  return found;
}

void check_rows(Workspace& workspace, Log& log, const Changes& ours, const TableVersion& seen, const Relation& latest) {
  const std::string& name = latest.name;
  if (!same_constraints(*seen.schema, *latest.table->schema))
    throw_conflict("changed the columns or indexes of " + name);
  for (const ChangePtr& change : ours) {
    if (replaces(*change) || (change->schema && demands_more(*change->schema, *seen.schema))) {
      throw_conflict("changed " + name);
    }
    // An index that was dropped and is there again has been built from the rows that this transaction saw.
    if (change->schema && !change->indexes.empty()) throw_conflict("changed " + name);
    // Rows that came meanwhile would lose the column that the new ones are made from.
    if (change->schema && any(ours, fills_columns) && lacks_a_field(*change->schema, *seen.schema))
      throw_conflict("changed " + name);
    // The id of a column that came and went is taken all the same.
    if (change->schema && seen.schema->next_field_id != latest.table->schema->next_field_id) {
      throw_conflict("changed the columns or indexes of " + name);
    }
  }
  if (!any(ours, edits) && !any(ours, fills_columns) && !any(ours, claims_keys)) return;

  const auto history = table_history(log, seen.changed, latest.table);
  const auto* theirs = std::get_if<TableHistory>(&history);
  if (theirs == nullptr || any(theirs->changes, replaces)) throw_conflict("changed " + name);
  if ((any(ours, fills_columns) && any(theirs->changes, edits)) || edit_same_rows(workspace, ours, theirs->changes)) {
    throw_conflict("changed the same rows of " + name);
  }
  for (const ChangePtr& change : ours) {
    if (change->claim && brings_claimed_key(workspace, *change->claim, *theirs)) {
      throw_conflict(fmt::format("gave {} a row that this write should have met", name));
    }
  }
}

/// The runs that the changes add to the declared index on `key`, or with no fields to the key index.
Index keys_of(const Changes& changes, const FieldIds& key) {
  Index keys;
  for (const ChangePtr& change : changes) {
    if (key.empty() && change->keys) keys.push_back(change->keys);
    std::ranges::copy(runs_for_index(*change, key), std::back_inserter(keys));
  }
  return keys;
}

/// Picks the keys to check for duplicates. A duplicate came from both writers, so those of the smaller one are enough.
Index keys_to_check(Log& log, const Changes& ours, const TableVersion& seen, const Relation& latest,
                    const FieldIds& key = {}) {
  // Looking for this many costs less than walking the history.
  constexpr std::uint64_t few_keys = 64;
  Index own = keys_of(ours, key);
  if (entries_in(own) <= few_keys) return own;
  const auto history = table_history(log, seen.changed, latest.table);
  const auto* theirs = std::get_if<TableHistory>(&history);
  if (theirs == nullptr || !theirs->is_complete || any(theirs->changes, replaces)) return own;
  Index other = keys_of(theirs->changes, key);
  return entries_in(other) < entries_in(own) ? other : own;
}

void check_inputs(const Relation& view, const Snapshot& base, const Snapshot& head) {
  for (std::size_t i = 0; i < view.view->positions.size(); ++i) {
    const ViewInput& input = view.view->definition->inputs[i];
    if (version_of(base, input.name) == version_of(head, input.name)) continue;
    // The view would claim a version of its input that includes rows it has not seen.
    if (view.view->positions[i].version == pending_version) throw_conflict("changed " + input.name);
    const Relation* latest = head.find(input.name);
    if (latest == nullptr || latest->table->id != input.table_id) throw_conflict("dropped " + input.name);
    if (fingerprint_of(latest->table->schema->fields) != input.columns)
      throw_conflict("changed the columns of " + input.name);
  }
}

/// The view may have borrowed an index, whose runs can be collected once the view that lent them has moved on.
void check_lenders(const View& view, const Snapshot& base, const Snapshot& head) {
  for (const FetchedSide& side : view.fetched) {
    for (const auto& [name, lender] : base.relations) {
      if (lender.view && has_index_of(*lender.view, *view.definition, side) && lender.version != version_of(head, name))
        throw_conflict("changed the view " + name);
    }
  }
}

/// Whether `name` reads `target`, however indirectly, once the transaction follows `head`.
bool reaches(const std::string& name, const std::string& target, const Writes& writes, const Snapshot& head,
             NameSet& seen) {
  const Relation* relation = (writes.relations.contains(name) ? writes.own : head).find(name);
  if (relation == nullptr || !relation->view || !seen.insert(name).second) return false;
  return std::ranges::any_of(relation->view->definition->inputs, [&](const ViewInput& input) {
    return StringUtil::CIEquals(input.name, target) || reaches(input.name, target, writes, head, seen);
  });
}

/// A drop, replacement or ALTER was checked only against the views in `base`, so a new or changed reader conflicts.
void check_readers(const std::string& name, const RelationWrite& write, const Snapshot& base, const Snapshot& head) {
  const Relation* old = base.find(name);
  const bool alters = any(write.changes, [](const Change& change) { return change.may_alter(); });
  if (write.table && old != nullptr && write.table->id == old->table->id && !alters) return;
  for (const std::string& reader : head.readers_of(name)) {
    const Relation* seen = base.find(reader);
    const bool is_same = seen != nullptr && (alters ? seen->origin.changed == head.at(reader).origin.changed
                                                    : seen->version == head.at(reader).version);
    if (!is_same) throw_conflict("changed the view " + reader);
  }
}

/// Checks a write for all conflicts but those between rows.
void check_relation(const std::string& name, const RelationWrite& write, const Writes& writes, const Snapshot& base,
                    const Snapshot& head) {
  if (const Relation* relation = writes.own.find(name); relation != nullptr && relation->view && write.exclusive) {
    check_inputs(*relation, base, head);
    check_lenders(*relation->view, base, head);
    if (NameSet seen; reaches(name, name, writes, head, seen)) {
      throw_conflict("made a view read " + name);
    }
  }
  check_readers(name, write, base, head);
  if (version_of(base, name) == version_of(head, name)) return;
  const Relation* latest = head.find(name);
  if (write.exclusive || latest == nullptr || latest->table->id != write.table->id) throw_conflict("changed " + name);
}

/// Whether the view has read uncommitted rows of a relation that is not among `kept`.
bool reads_lost_rows(const Relation& relation, const RelationWrites& kept) {
  for (std::size_t i = 0; relation.view && i < relation.view->positions.size(); ++i) {
    const bool is_pending = relation.view->positions[i].version == pending_version;
    if (is_pending && !kept.contains(relation.view->definition->inputs[i].name)) return true;
  }
  return false;
}

template <class Record>
void check_records(const Records<Record>& ours, const Records<Record>& base, const Records<Record>& head,
                   const char* action) {
  for (const auto& [name, record] : ours) {
    const auto seen = find_record(base, name);
    const auto latest = find_record(head, name);
    if (seen != latest && (!seen || !latest || *seen != *latest)) throw_conflict(fmt::format("{} {}", action, name));
  }
}

/// No sink may be left without its view.
void check_sinks(const Writes& writes, const Snapshot& head) {
  PipelineRecords after = head.records;
  after.apply(writes.records);
  for (const auto& [name, sink] : after.sinks) {
    const Relation* view = (writes.relations.contains(sink->view) ? writes.own : head).find(sink->view);
    if (view == nullptr || !view->view) throw_conflict(fmt::format("changed the sink {} or its view", name));
  }
}

void rebase_schemas(Writes& writes, const Snapshot& base, const Snapshot& head) {
  Snapshot& own = writes.own;
  const RelationWrites& written = writes.relations;
  for (const auto& [name, relation] : own.relations) {
    const std::string schema = QualifiedName::parse(name).schema;
    if (written.contains(name) && base.schemas.contains(schema) && !head.schemas.contains(schema)) {
      throw_conflict("dropped the schema " + schema);
    }
  }
  for (const auto& [name, relation] : head.relations) {
    const std::string schema = QualifiedName::parse(name).schema;
    if (!written.contains(name) && base.schemas.contains(schema) && !own.schemas.contains(schema)) {
      throw_conflict("created " + name);
    }
  }
  NameSet schemas = head.schemas;
  std::erase_if(schemas, [&](const auto& name) { return base.schemas.contains(name) && !own.schemas.contains(name); });
  for (const std::string& name : own.schemas) {
    if (!base.schemas.contains(name)) schemas.insert(name);
  }
  own.schemas = std::move(schemas);
}

}  // namespace

void throw_conflict(const std::string& what) {
  throw ConflictError("another writer " + what + " in the meantime", "try again");
}

Changes rebase_changes(Workspace& workspace, Log& log, const Changes& changes, const TableVersion& seen,
                       const Relation& latest) {
  if (seen.version == latest.table->version) return changes;
  const bool has_changed = seen.changed != latest.table->changed;
  if (has_changed) check_rows(workspace, log, changes, seen, latest);
  TableVersion before = seen;
  TableVersion after = *latest.table;
  Changes rebased;
  for (const ChangePtr& change : changes) {
    apply_change(*rebased.emplace_back(rebase_added_columns(workspace, change, before, after)), after);
    apply_change(*change, before);
  }
  if (!has_changed) return rebased;
  for (const auto& [key, index] : after.indexes) {
    for (const RunPtr& run : after.schema->is_unique(key) ? keys_to_check(log, changes, seen, latest, key) : Index()) {
      if (const std::optional<std::string> values = find_duplicate_values(workspace, after, key, run))
        throw_conflict(fmt::format("gave {} a row with {}", latest.name, *values));
    }
  }
  if (after.schema->key_kind != KeyKind::primary) return rebased;
  for (const RunPtr& keys : keys_to_check(log, changes, seen, latest)) {
    if (const std::optional<std::string> key = find_duplicate_key(workspace, after, keys)) {
      throw_conflict(fmt::format("inserted the key {} into {}", *key, latest.name));
    }
  }
  return rebased;
}

void check_observed(const NameSet& observed, const Snapshot& base, const Snapshot& head) {
  for (const std::string& name : observed) {
    const Relation* seen = base.find(name);
    const Relation* latest = head.find(name);
    const bool is_same = seen == nullptr || (latest != nullptr && seen->table->id == latest->table->id &&
                                             seen->table->changed == latest->table->changed);
    if (!is_same) throw_conflict(fmt::format("changed {}, whose rows this transaction has read,", name));
  }
}

std::optional<Writes> unaffected_refreshes(const Writes& writes, const Snapshot& base, const Snapshot& head) {
  Writes kept{head};
  bool has_conflict = false;
  for (const auto& [name, write] : writes.relations) {
    try {
      check_relation(name, write, writes, base, head);
    } catch (const ConflictError&) {
      has_conflict = true;
      continue;
    }
    const Relation* own = writes.own.find(name);
    const Relation* old = base.find(name);
    if (own == nullptr || (!own->view && !own->source) || find_object(head, ObjectKind::plain_view, name)) continue;
    if (old == nullptr || std::string_view(old->kind()) == own->kind()) kept.relations.emplace(name, write);
  }
  if (!has_conflict) return std::nullopt;
  const auto is_lost = [&](const auto& entry) { return reads_lost_rows(writes.own.at(entry.first), kept.relations); };
  for (auto lost = kept.relations.begin();
       (lost = std::ranges::find_if(kept.relations, is_lost)) != kept.relations.end();) {
    kept.relations.erase(lost);
  }
  for (const auto& [name, write] : kept.relations) {
    const Relation& own = writes.own.at(name);
    kept.own.relations.erase(name);
    kept.own.relations.emplace(own.name, own);
    const auto schema = writes.own.schemas.find(QualifiedName::parse(name).schema);
    if (schema != writes.own.schemas.end()) kept.own.schemas.insert(*schema);
  }
  return kept;
}

void rebase(Workspace& workspace, Log& log, Writes& writes, const Snapshot& base, const Snapshot& head) {
  check_records(writes.records.steps, base.records.steps, head.records.steps, "ran the step");
  check_records(writes.records.sinks, base.records.sinks, head.records.sinks, "changed the sink");
  check_records(writes.records.streams, base.records.streams, head.records.streams, "wrote the stream");
  check_sinks(writes, head);
  check_observed(writes.observed, base, head);
  check_objects(writes, base, head);
  check_guards(writes, base, head);
  if (const auto repeated = find_repeated_index_name(writes, head))
    throw_conflict("named an index so that " + *repeated);
  for (auto& [name, write] : writes.relations) {
    check_relation(name, write, writes, base, head);
    if (version_of(base, name) == version_of(head, name)) continue;
    const Relation* latest = head.find(name);
    if (!write.rewrite) write.changes = rebase_changes(workspace, log, write.changes, *write.table, *latest);
    write.table = latest->table;
  }
  rebase_schemas(writes, base, head);
}

}  // namespace lakelet

#include "upkeep/maintenance.h"

#include "catalog/conflicts.h"
#include "catalog/history.h"
#include "index/merging.h"
#include "query/session.h"
#include "table/compaction.h"
#include "table/edits.h"
#include "table/row_ids.h"

namespace lakelet {
namespace {

constexpr const char* operation = "maintain";

/// Chooses the fragments that each step rewrites.
class Planner {
 public:
  /// Only edits among `edits_to_fold` make a fragment due, so that a row which keeps changing does not keep it busy.
  Planner(Workspace& workspace, const TableVersion& table, const RowIdSet& edits_to_fold)
      : workspace_(workspace),
        table_(table),
        edits_to_fold_(edits_to_fold),
        fields_(fingerprint_of(table.schema->fields)) {}

  std::vector<Fragments> steps() {
    std::map<Partition, Fragments> partitions;
    for (const FragmentPtr& fragment : table_.fragments) partitions[fragment->partition].push_back(fragment);
    for (const auto& [values, fragments] : partitions) {
      if (table_.schema->cluster_by().empty()) {
        plan_neighbours(fragments);
      } else {
        plan_clustering(fragments);
      }
    }
    return std::move(steps_);
  }

 private:
  bool is_due(const FragmentPtr& fragment) const {
    return fragment->written_fields != fields_ || !fragment->added_columns.empty() ||
           (!table_.schema->cluster_by().empty() && !fragment->clustered) ||
           edits_to_fold_.intersects(stored_row_ids(workspace_, {fragment}));
  }
  bool may_go(const FragmentPtr& fragment) const {
    constexpr std::uint64_t small_bytes = 64 << 20;
    return is_due(fragment) ||
           (fragment->rows < workspace_.tuning.fragment_rows / 2 && fragment->file.data.size_bytes < small_bytes);
  }
  std::uint64_t step_rows() const { return 8 * workspace_.tuning.fragment_rows; }

  void add(const Fragments& group) {
    if (group.empty() || (group.size() == 1 && !is_due(group[0]))) return;
    const bool shares = !steps_.empty() && steps_.back().back()->partition != group[0]->partition &&
                        rows_in(steps_.back()) < step_rows();
    Fragments& step = shares ? steps_.back() : steps_.emplace_back();
    step.insert(step.end(), group.begin(), group.end());
  }

  void plan_neighbours(const Fragments& fragments) {
    Fragments group;
    for (const FragmentPtr& fragment : fragments) {
      const bool goes = may_go(fragment);
      if (goes) group.push_back(fragment);
      if (!goes || rows_in(group) >= step_rows()) add(std::exchange(group, {}));
    }
    add(group);
  }

  // New rows are ordered among themselves until they are a fair part of the whole, which bounds how often a row moves.
  void plan_clustering(const Fragments& fragments) {
    Fragments group;
    std::ranges::copy_if(fragments, std::back_inserter(group), [&](const FragmentPtr& one) { return may_go(one); });
    const bool has_new_rows = !std::ranges::all_of(group, &Fragment::clustered);
    add(has_new_rows && 4 * rows_in(group) >= rows_in(fragments) ? fragments : group);
  }

  Workspace& workspace_;
  const TableVersion& table_;
  const RowIdSet& edits_to_fold_;
  Checksum fields_;
  std::vector<Fragments> steps_;
};

RowIdSet edited_rows(Workspace& workspace, const TableVersion& table) {
  EditIndex edits(workspace, table.edits);
  RowIdSet ids = edits.edited(deleted_field);
  for (const Field& field : table.schema->fields) ids.add_all(edits.edited(field.id));
  return ids;
}

void rewrite(Session& session, const Relation& relation, const Fragments& inputs) {
  Compaction compaction(session.workspace(), *relation.table, inputs, Rewrite::finished);
  Version followed = relation.table->changed;
  session.writable_transaction().rewrite(relation.name, [&](const TablePtr& latest) {
    const auto found = table_history(session.database().log(), std::exchange(followed, latest->changed), latest);
    const auto* history = std::get_if<TableHistory>(&found);
    TableVersion table = *latest;
    if (history == nullptr || !compaction.follow(history->changes) || !compaction.apply(table)) {
      throw_conflict("rewrote the same files");
    }
    return table;
  });
  session.publish(operation);
}

/// Drops the edits that no longer apply to anything, and the keys of deleted rows. False if there are too few.
bool merge_runs(Session& session, const Relation& relation) {
  Workspace& workspace = session.workspace();
  TableVersion table = *relation.table;
  const RowIdSet stored = stored_row_ids(workspace, table.fragments);
  std::set<Bytes, std::less<>> fields;
  ByteBuffer key;
  for (FieldId field = deleted_field; field < table.schema->next_field_id; ++field) {
    write_edit_key(field, 0, key);
    if (field == deleted_field || table.schema->find(field) != nullptr) fields.emplace(without_row_id(key.view()));
  }
  table.edits = merge_all(workspace, table.edits, MergeRule::latest, [&](ByteView edit) {
    return !stored.contains(row_id_of(edit)) || !fields.contains(without_row_id(edit));
  });
  table.edited_rows = std::min(table.edited_rows, entries_in(table.edits));
  bool merges_keys = false;
  const auto merge_keys = [&](Index& keys) {
    const bool is_small = table.row_count < workspace.tuning.fragment_rows / 4;
    if (keys.size() <= 1 || (!is_small && 4 * entries_in(keys) <= 5 * table.row_count)) return;
    keys = merge_all(workspace, keys, MergeRule::sum);
    merges_keys = true;
  };
  merge_keys(table.keys);
  for (auto& [indexed, index] : table.indexes) merge_keys(index);
  if (!merges_keys && entries_in(table.edits) == entries_in(relation.table->edits)) return false;
  session.writable_transaction().rewrite(relation.name, [&](const TablePtr& latest) {
    if (latest->version != table.version) throw_conflict("changed " + relation.name);
    return table;
  });
  session.publish(operation);
  return true;
}

class Maintenance {
 public:
  Maintenance(const DatabasePtr& database, const std::string& table_id) : session_(database), table_id_(table_id) {}

  std::vector<Version> run() {
    // Writers may make new work faster than it is done, so the number of steps follows the work found at the start.
    while (steps_left_-- > 0 && attempt([&](const Relation& relation) { return rewrite_some(relation); })) {
    }
    attempt([&](const Relation& relation) { return merge_runs(session_, relation); });
    return std::move(versions_);
  }

 private:
  /// False if there was nothing to do.
  bool attempt(const std::function<bool(const Relation&)>& step) {
    session_.roll_back();
    const SnapshotPtr snapshot = session_.base();
    const Relation* relation = snapshot->find_by_id(table_id_);
    try {
      if (relation == nullptr || !session_.with_gc_conflicts([&] { return step(*relation); })) return false;
      versions_.push_back(session_.base()->version);
    } catch (const ConflictError&) {
      return true;
    }
    return true;
  }

  bool rewrite_some(const Relation& relation) {
    Workspace& workspace = session_.workspace();
    const bool is_first = !edits_to_fold_;
    if (is_first) edits_to_fold_ = edited_rows(workspace, *relation.table);
    const std::vector<Fragments> steps = Planner(workspace, *relation.table, *edits_to_fold_).steps();
    if (is_first) steps_left_ += 2 * static_cast<std::int64_t>(steps.size());
    if (steps.empty()) return false;
    const RowIdSet rewritten = stored_row_ids(workspace, steps.front());
    rewrite(session_, relation, steps.front());
    edits_to_fold_ = *edits_to_fold_ - rewritten;
    return true;
  }

  Session session_;
  const std::string& table_id_;
  std::int64_t steps_left_ = 4;
  std::optional<RowIdSet> edits_to_fold_;
  std::vector<Version> versions_;
};

}  // namespace

std::vector<Version> maintain_table(const DatabasePtr& database, const std::string& table_id) {
  return with_lakelet_errors([&] { return Maintenance(database, table_id).run(); });
}

}  // namespace lakelet

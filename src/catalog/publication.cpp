#include "catalog/publication.h"

#include "catalog/conflicts.h"
#include "catalog/contention.h"
#include "catalog/early_compaction.h"
#include "catalog/recovery.h"
#include "catalog/sql_object.h"
#include "lakelet/error.h"
#include "table/commit_compaction.h"

namespace lakelet {
namespace {

/// A table after this commit's share of compaction. It is valid while `from` is the table's latest version.
struct Compacted {
  Version from = 0;
  TableVersion table;
};

/// Returns what the user has set. The guesses of a file source follow from its files.
Json given_settings(const Source& source) {
  Json settings = source.settings;
  if (settings.is_object()) settings.erase("guesses");
  return settings;
}

/// Whether a merge of branches would take the two relations for the same.
bool is_same_definition(const Relation& a, const Relation& b) {
  if (a.view && b.view) return a.view->definition->settings == b.view->definition->settings;
  if (a.source && b.source)
    return a.source->kind == b.source->kind && given_settings(*a.source) == given_settings(*b.source);
  return !a.view && !b.view && !a.source && !b.source && a.table->id == b.table->id &&
         a.table->changed == b.table->changed;
}

/// Gives the object the origin that it has once `commit` has stored it in place of `previous`, which may be null.
ObjectPtr with_origin(SqlObject object, const ObjectPtr& previous, const CommitId& commit) {
  if (!std::exchange(object.keeps_origin, false))
    object.origin = {previous ? previous->origin.created : commit, commit};
  return std::make_shared<const SqlObject>(std::move(object));
}

class Publisher {
 public:
  Publisher(Workspace& workspace, Log& log, Contention& contention, Publication publication)
      : workspace_(workspace),
        log_(log),
        contention_(contention),
        work_(std::move(publication)),
        writes_(work_.writes) {
    for (const auto& [name, write] : writes_.relations) {
      names_.insert(name);
      for (const ChangePtr& change : write.changes) blobs_.insert(change->blobs.begin(), change->blobs.end());
    }
  }

  SnapshotPtr run() {
    compact_tables();
    while (true) {
      contention_.start_try(names_);
      workspace_.cancellation.check_now();
      if (SnapshotPtr head = try_next_slot()) return head;
      contention_.lose_slot();
    }
  }

 private:
  /// Tries to commit, and returns the branch's new snapshot, or null if another writer took the slot first.
  SnapshotPtr try_next_slot() {
    const auto turn = log_.take_turn();
    const LakePtr lake = log_.next_parent();
    const Ref& branch = log_.own_ref(*lake);
    if (work_.has_landed && work_.has_landed(*lake)) return branch.head;
    if (branch.head->version != work_.base->version) rebase(workspace_, log_, writes_, *work_.base, *branch.head);
    work_.base = branch.head;

    Attempt attempt = log_.prepare(propose({branch.id, lake->version + 1}), *lake);
    attempt.write_id = work_.write_id;
    if (std::ranges::none_of(writes_.relations, [](const auto& entry) { return entry.second.rewrite != nullptr; })) {
      attempt.describe = [&](Payload& payload) { return describe_transaction(work_, payload); };
    }
    check_files_survive(*lake, attempt.payload);
    const LakePtr committed = log_.try_append(attempt, *lake);
    if (!committed) return nullptr;
    for (const auto& [key, lease] : blobs_) {
      if (lease) lease->end();
    }
    return committed->refs.at(log_.branch()).head;
  }

  void compact_tables() {
    const LakePtr lake = log_.known();
    std::vector<std::pair<const Relation*, const Changes*>> changed;
    for (const auto& [name, write] : writes_.relations) {
      const Relation* latest = log_.own_ref(*lake).head->find(name);
      if (!write.changes.empty() && latest != nullptr && latest->table->id == write.table->id)
        changed.emplace_back(latest, &write.changes);
    }
    std::mutex mutex;
    workspace_.threads.for_each(changed.size(), workspace_.cancellation, [&](std::size_t number) {
      const auto [latest, changes] = changed[number];
      try {
        std::optional<TableVersion> table;
        if (work_.early != nullptr) table = work_.early->find(*latest->table, *changes);
        if (!table) table = compact_on_commit(workspace_, *latest->table, *changes);
        Compacted share{latest->table->version, std::move(*table)};
        const std::scoped_lock lock(mutex);
        compacted_.emplace(latest->name, std::move(share));
      } catch (const CorruptDataError&) {
        if (log_.latest()->fence <= lake->version) throw;
      }
    });
  }

  /// The table to which the write's changes apply, unless that is the one in `head` as it is.
  std::optional<TableVersion> table_for(const std::string& name, const RelationWrite& write,
                                        const Relation& latest) const {
    if (write.rewrite) return write.rewrite(latest.table);
    if (write.changes.empty()) return latest.name != name ? std::optional(*latest.table) : std::nullopt;
    const auto share = compacted_.find(name);
    TableVersion table =
        share != compacted_.end() && share->second.from == latest.table->version ? share->second.table : *latest.table;
    table.changed = pending_version;
    return table;
  }

  RelationUpdate update_for(const Relation& own, const RelationWrite& write, const CommitId& commit) const {
    const Snapshot& head = *work_.base;
    const Relation* previous = head.find(own.name);
    Relation relation = write.exclusive ? own : *previous;
    relation.version = pending_version;
    relation.table = write.table;
    if (!write.is_new()) {
      const Relation& latest =
          previous != nullptr && previous->table->id == write.table->id ? *previous : *head.find_by_id(write.table->id);
      relation.table = latest.table;
      if (std::optional<TableVersion> table = table_for(relation.name, write, latest)) {
        table->version = pending_version;
        relation.table = std::make_shared<const TableVersion>(std::move(*table));
      }
    }
    relation.origin = previous != nullptr ? previous->origin : Origin{commit, commit};
    if (previous != nullptr && !is_same_definition(*previous, relation)) relation.origin.changed = commit;
    relation.origin = write.origin.value_or(relation.origin);
    return {own.name, std::move(relation), write.changes};
  }

  Proposal propose(const CommitId& commit) const {
    const Snapshot& head = *work_.base;
    Proposal proposal{.operation = work_.operation, .message = work_.message, .retained_from = writes_.retained_from};
    if (work_.operation == expiry_operation) return proposal;
    BranchUpdate& update = proposal.update.emplace(BranchUpdate{log_.branch(), writes_.own.schemas});
    for (const auto& [branch, version] : writes_.own.included) {
      if (head.includes({branch, version})) continue;
      if (update.included.empty()) update.included = head.included;
      update.included[branch] = version;
    }
    for (const auto& [name, write] : writes_.relations) {
      const Relation* own = writes_.own.find(name);
      update.updates.push_back(own != nullptr ? update_for(*own, write, commit) : RelationUpdate{name, std::nullopt});
    }
    update.records = writes_.records;
    for (auto& [key, object] : update.records.objects) {
      if (object) object = with_origin(*object, find_record(head.records.objects, key), commit);
    }
    return proposal;
  }

  // Whatever any fence has named is either named by the last one too, or gone.
  bool is_collected(const LakeState& lake, const std::string& key) {
    // If its record has just become a stub, the lake has moved on, and this attempt loses its slot anyway.
    const std::shared_ptr<const Commit> last = lake.fence != 0 ? log_.read_commit(lake.fence) : nullptr;
    return (last && last->fence && last->fence->keys.contains(key)) || !log_.store().open(key);
  }

  void check_files_survive(const LakeState& lake, const Payload& payload) {
    if (writes_.borrows && lake.fence > work_.lake_version) throw_conflict("collected garbage");
    for (const auto& object : payload.objects()) {
      if (lake.fence <= object->written_after() || !is_collected(lake, object->key())) continue;
      throw ConflictError(fmt::format("garbage collection took {}, because this write had stalled past its lease",
                                      log_.store().address(object->key())),
                          "nothing was committed; write it again");
    }
    if (std::exchange(blobs_checked_at_, lake.fence) == lake.fence) return;
    for (const auto& [key, lease] : blobs_) {
      if (!is_collected(lake, key)) continue;
      throw InvalidInputError(fmt::format("a row refers to the blob {}, which this lake does not have", key),
                              "it belongs to another lake or has been collected; write it again");
    }
  }

  Workspace& workspace_;
  Log& log_;
  Contention& contention_;
  Publication work_;
  Writes& writes_;
  NameSet names_;
  BlobUses blobs_;
  std::optional<Version> blobs_checked_at_;
  std::map<std::string, Compacted, NameOrder> compacted_;
};

}  // namespace

SnapshotPtr publish(Workspace& workspace, Log& log, Contention& contention, Publication publication) {
  return Publisher(workspace, log, contention, std::move(publication)).run();
}

void throw_if_collected(Log& log, Version lake_version) {
  if (log.latest()->fence <= lake_version) return;
  throw ConflictError("garbage collection took files of the version that this was reading",
                      "try again, and give garbage_collect a grace_period that is longer than any call");
}

}  // namespace lakelet

#include "catalog/history.h"

#include <ranges>

#include "base/errors.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_expired(Version version, const LakeState& lake) {
  throw NotFoundError(fmt::format("version {} has expired", version),
                      fmt::format("the lake keeps the versions from {} on, and those of its tags", lake.retained_from));
}

/// The branch whose state `ref` had at that version, and the version, which does not go past the fork.
Stamp trace(const Ref& ref, Version version) {
  Stamp found{ref.id, version};
  for (auto ancestor = ref.ancestors.begin(); found.version < found.branch; ++ancestor) {
    if (ancestor == ref.ancestors.end()) throw_damaged("the lake's log", "a branch does not lead back to main");
    found = {ancestor->branch, std::min(found.version, ancestor->until)};
  }
  return found;
}

TablePtr table_before(Log& log, Version version, const std::string& table_id) {
  const LakePtr lake = log.state_at(version - 1);
  if (!lake) throw_damaged(log.store().address(commit_key(version - 1)), "it has just been collected");
  const Relation* relation = lake->refs.at(log.read_commit(version)->branch).head->find_by_id(table_id);
  invariant(relation != nullptr, "a table was there before a commit that changed it");
  return relation->table;
}

}  // namespace

bool is_retained(Log& log, const Snapshot& snapshot) {
  const LakePtr lake = log.known();
  return snapshot.version >= lake->retained_from || std::ranges::any_of(lake->refs, [&](const auto& entry) {
           return entry.second.head->version == snapshot.version;
         });
}

Version first_version_after(Log& log, const LakeState& lake, Timestamp time) {
  const auto versions = std::views::iota(Version{1}, lake.version + 1);
  const auto is_earlier = [&](Version candidate) { return log.read_commit(candidate)->time <= time; };
  return 1 + static_cast<Version>(std::ranges::partition_point(versions, is_earlier) - versions.begin());
}

SnapshotPtr snapshot_at(Log& log, const AsOf& as_of) {
  const LakePtr lake = log.latest();
  const Ref& ref = log.own_ref(*lake);
  Version version = as_of.version.value_or(lake->version);
  if (version > lake->version) {
    throw NotFoundError(fmt::format("the lake has no version {}", version),
                        fmt::format("its latest is {}", ref.head->version));
  }
  if (as_of.timestamp) {
    version = first_version_after(log, *lake, *as_of.timestamp) - 1;
    if (version == 0) throw NotFoundError("the lake had no commit yet at that time", "ask for a later time");
  }
  if (version >= ref.head->version) return ref.head;

  const Stamp wanted = trace(ref, version);
  for (const auto& [name, other] : lake->refs) {
    if (Stamp{other.head->branch, other.head->version} == wanted) return other.head;
  }
  const LakePtr then = wanted.version >= lake->retained_from ? log.state_at(wanted.version) : nullptr;
  if (!then) throw_expired(version, *lake);
  for (const auto& [name, other] : then->refs) {
    if (other.id == wanted.branch) return other.head;
  }
  throw_damaged(log.store().address(commit_key(wanted.version)), "it lacks a branch that a later one started from");
}

SnapshotPtr snapshot_with_table_at(Log& log, const std::string& name, const AsOf& as_of) {
  try {
    return snapshot_at(log, as_of);
  } catch (const NotFoundError&) {
    const LakePtr lake = log.known();
    const Version version =
        as_of.timestamp ? first_version_after(log, *lake, *as_of.timestamp) - 1 : as_of.version.value_or(lake->version);
    if (version >= lake->retained_from || trace(log.own_ref(*lake), lake->retained_from).version < lake->retained_from)
      throw;
    SnapshotPtr oldest = snapshot_at(log, {lake->retained_from});
    const Relation* relation = oldest->find(name);
    if (relation == nullptr || relation->table->version > version) throw;
    return oldest;
  }
}

std::variant<TableHistory, Gap> table_history(Log& log, Version since, const TablePtr& table) {
  const Version retained_from = log.known()->retained_from;
  TableHistory history{{}, [table] { return table; }, table};
  Version version = table->changed;
  Version first = 0;
  while (version > since) {
    if (version <= retained_from) return Gap::expired;
    const std::shared_ptr<const Commit> commit = log.read_commit(version);
    if (commit->is_stub) return Gap::expired;
    const auto step = commit->tables.find(table->id);
    if (step == commit->tables.end())
      throw_damaged(log.store().address(commit_key(version)), "it lacks a table's change");
    history.changes.insert(history.changes.end(), step->second.changes.rbegin(), step->second.changes.rend());
    first = std::exchange(version, step->second.previous_change);
  }
  if (version != since) return Gap::not_an_ancestor;
  std::ranges::reverse(history.changes);
  if (first != 0) history.earlier = [&log, first, id = table->id] { return table_before(log, first, id); };
  return history;
}

TablePtr earlier_version(Log& log, const TablePtr& table, Version changed) {
  const auto found = table_history(log, changed, table);
  const auto* history = std::get_if<TableHistory>(&found);
  return history != nullptr ? history->earlier() : nullptr;
}

std::vector<CommitInfo> list_commits(Log& log, std::size_t most) {
  const LakePtr lake = log.latest();
  std::vector<CommitInfo> commits;
  Version version = log.own_ref(*lake).head->version;
  while (version != 0 && commits.size() < most && (commits.empty() || version >= lake->retained_from)) {
    const std::shared_ptr<const Commit> commit = log.read_commit(version);
    commits.push_back({version, commit->time, commit->operation, commit->message, commit->names});
    version = commit->parent;
  }
  return commits;
}

std::map<std::string, std::vector<RefreshInfo>> list_refreshes(Log& log, std::size_t most) {
  std::map<std::string, std::vector<RefreshInfo>> refreshes;
  // Each commit costs a request.
  for (const CommitInfo& commit : list_commits(log, 16 * most)) {
    for (const auto whole = log.read_commit(commit.version); const auto& [name, refresh] : whole->refreshes) {
      if (std::vector<RefreshInfo>& own = refreshes[name]; own.size() < most) own.push_back(refresh);
    }
  }
  return refreshes;
}

std::vector<TableSnapshot> list_table_versions(Log& log, const TableVersion& table, std::size_t most) {
  const Version retained_from = log.latest()->retained_from;
  std::vector<TableSnapshot> versions;
  for (Version version = table.version;
       version != 0 && versions.size() < most && (versions.empty() || version >= retained_from);) {
    const std::shared_ptr<const Commit> commit = log.read_commit(version);
    const auto step = commit->tables.find(table.id);
    const bool is_known = step != commit->tables.end();
    if (!is_known && !versions.empty()) break;
    versions.push_back({version, commit->time, commit->operation, is_known ? step->second.row_count : table.row_count});
    version = is_known ? step->second.previous : 0;
  }
  return versions;
}

}  // namespace lakelet

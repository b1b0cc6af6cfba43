#include "catalog/history.h"

#include <ranges>

#include "base/errors.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_expired(const std::string& version, const LakeState& lake) {
  throw NotFoundError(fmt::format("{} has expired", version),
                      fmt::format("the lake keeps the versions from {} on, and those of its tags", lake.retained_from));
}

/// A view's plan names a pinned table by its own version, which may be older than the one that the query names.
SnapshotPtr pin_with_table_at(const LakeState& lake, const Ref& ref, const std::string& name, Version version) {
  for (const auto& [pin_name, other] : lake.refs) {
    if (!other.pin) continue;
    const CommitId pinned{other.ancestors[0].branch, other.ancestors[0].until};
    const Relation* relation = commit_at(ref, pinned.version) == pinned ? other.head->find(name) : nullptr;
    if (relation != nullptr && relation->table->version <= version && version <= pinned.version) return other.head;
  }
  return nullptr;
}

TablePtr table_before(Log& log, Version version, const std::string& table_id) {
  const LakePtr lake = log.state_at(version - 1);
  const CommitPtr commit = log.read_commit(version);
  if (!lake || commit->is_stub)
    throw_damaged(log.store().address(commit_key(version - 1)), "it has just been collected");
  const Relation* relation = lake->refs.at(commit->branch).head->find_by_id(table_id);
  invariant(relation != nullptr, "a table was there before a commit that changed it");
  return relation->table;
}

}  // namespace

CommitId commit_at(const Ref& ref, Version version) {
  CommitId found{ref.id, version};
  for (auto ancestor = ref.ancestors.begin(); found.version < found.branch; ++ancestor) {
    if (ancestor == ref.ancestors.end()) throw_damaged("the lake's log", "a branch does not lead back to main");
    found = {ancestor->branch, std::min(found.version, ancestor->until)};
  }
  return found;
}

bool is_retained(Log& log, const Snapshot& snapshot) {
  const LakePtr lake = log.known();
  return snapshot.version >= lake->retained_from || std::ranges::any_of(lake->refs, [&](const auto& entry) {
           return entry.second.head->version == snapshot.version;
         });
}

Version first_version_after(Log& log, const LakeState& lake, Timestamp time) {
  const auto versions = std::views::iota(std::max<Version>(lake.floor, 1), lake.version + 1);
  Version first = 0;
  const auto search = [&](Log::Reader& reader) {
    const auto is_earlier = [&](Version candidate) {
      // Few of the commits below the floor have a stub, and the search needs all of them to count alike.
      return candidate < log.known_floor() || reader.commit(candidate)->time <= time;
    };
    const auto found = std::ranges::partition_point(versions, is_earlier);
    first = found == versions.end() ? lake.version + 1 : *found;
  };
  // Each failure means that another collection has raised the floor, which soon passes `lake`.
  while (!log.read_slots(search)) continue;
  return first;
}

Version version_for(Log& log, const LakeState& lake, const AsOf& as_of) {
  if (!as_of.timestamp) return as_of.version.value_or(lake.version);
  for (const auto& [name, ref] : lake.refs) {
    if (ref.pin && ref.pin->time == as_of.timestamp) return ref.pin->version;
  }
  return first_version_after(log, lake, *as_of.timestamp) - 1;
}

SnapshotPtr snapshot_at(Log& log, const AsOf& as_of) {
  const LakePtr lake = log.latest();
  return snapshot_at(log, *lake, log.own_ref(*lake), as_of);
}

SnapshotPtr snapshot_at(Log& log, const LakeState& lake, const Ref& ref, const AsOf& as_of) {
  if (as_of.version > lake.version) {
    throw NotFoundError(fmt::format("the lake has no version {}", *as_of.version),
                        fmt::format("its latest is {}", ref.head->version));
  }
  const Version version = version_for(log, lake, as_of);
  if (as_of.timestamp && version == 0)
    throw NotFoundError("the lake had no commit yet at that time", "ask for a later time");
  const auto is_pinned = [&](const auto& entry) {
    return entry.second.pin && entry.second.pin->time == as_of.timestamp;
  };
  // Below the floor, a time gives only a bound for its version.
  const bool is_exact = !as_of.timestamp || version >= std::max(lake.floor, log.known_floor()) ||
                        std::ranges::any_of(lake.refs, is_pinned);
  if (version >= ref.head->version && (is_exact || log.read_commit(ref.head->version)->time <= *as_of.timestamp))
    return ref.head;
  if (!is_exact) throw_expired("the version of that time", lake);

  const CommitId wanted = commit_at(ref, version);
  for (const auto& [name, other] : lake.refs) {
    if (CommitId{other.head->branch, other.head->version} == wanted) return other.head;
    if (other.pin && CommitId{other.ancestors[0].branch, other.ancestors[0].until} == wanted) return other.head;
  }
  const LakePtr then = wanted.version >= lake.retained_from ? log.state_at(wanted.version) : nullptr;
  if (!then) throw_expired(fmt::format("version {}", version), lake);
  for (const auto& [name, other] : then->refs) {
    if (other.id == wanted.branch) return other.head;
  }
  throw_damaged(log.store().address(commit_key(wanted.version)), "it lacks a branch that a later one started from");
}

SnapshotPtr snapshot_with_table_at(Log& log, const std::string& name, const AsOf& as_of) {
  const LakePtr lake = log.latest();
  return snapshot_with_table_at(log, *lake, log.own_ref(*lake), name, as_of);
}

SnapshotPtr snapshot_with_table_at(Log& log, const LakeState& lake, const Ref& ref, const std::string& name,
                                   const AsOf& as_of) {
  try {
    return snapshot_at(log, lake, ref, as_of);
  } catch (const NotFoundError&) {
    const Version version = version_for(log, lake, as_of);
    if (SnapshotPtr pinned = as_of.timestamp ? nullptr : pin_with_table_at(lake, ref, name, version)) return pinned;
    if (version >= lake.retained_from || commit_at(ref, lake.retained_from).version < lake.retained_from) throw;
    SnapshotPtr oldest = snapshot_at(log, lake, ref, {lake.retained_from});
    const Relation* relation = oldest->find(name);
    if (relation == nullptr || relation->table->version > version) throw;
    if (as_of.timestamp) {
      const CommitPtr touch = log.read_commit(relation->table->version);
      if (touch->is_forgotten || touch->time > *as_of.timestamp) throw;
    }
    return oldest;
  }
}

std::variant<TableHistory, HistoryGap> table_history(Log& log, Version since, const TablePtr& table) {
  const Version retained_from = log.known()->retained_from;
  TableHistory history{{}, [table] { return table; }, table};
  Version version = table->changed;
  Version first = 0;
  const bool is_sound = log.read_slots([&](Log::Reader& reader) {
    while (version > since && version > retained_from) {
      const CommitPtr commit = reader.commit(version);
      if (commit->is_stub) return;
      const auto step = commit->tables.find(table->id);
      if (step == commit->tables.end())
        throw_damaged(log.store().address(commit_key(version)), "it lacks a table's change");
      history.changes.insert(history.changes.end(), step->second.changes.rbegin(), step->second.changes.rend());
      first = std::exchange(version, step->second.previous_change);
    }
  });
  if (!is_sound || version > since) return HistoryGap::expired;
  if (version != since) return HistoryGap::not_an_ancestor;
  std::ranges::reverse(history.changes);
  if (first != 0) history.earlier = [&log, first, id = table->id] { return table_before(log, first, id); };
  return history;
}

TablePtr earlier_version(Log& log, const TablePtr& table, Version changed) {
  const auto found = table_history(log, changed, table);
  const auto* history = std::get_if<TableHistory>(&found);
  return history != nullptr ? history->earlier() : nullptr;
}

std::vector<CommitInfo> list_commits(Log& log, std::size_t most, const std::optional<std::string>& table) {
  const auto is_it = [&](const std::string& name) { return StringUtil::CIEquals(name, *table); };
  std::vector<CommitInfo> commits;
  const auto walk = [&](Log::Reader& reader) {
    const LakePtr lake = log.latest();
    const Version head = log.own_ref(*lake).head->version;
    commits.clear();
    for (Version version = head;
         version != 0 && commits.size() < most && (version == head || version >= lake->retained_from);) {
      const CommitPtr commit = reader.commit(version);
      if (commit->is_forgotten) return;
      if (!table || std::ranges::any_of(commit->names, is_it))
        commits.push_back({version, commit->time, commit->operation, commit->message, commit->names});
      version = commit->parent;
    }
  };
  // Each failure means that a collection has passed the walk, and so has shortened the next one.
  while (!log.read_slots(walk)) continue;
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
  std::vector<TableSnapshot> versions;
  const auto walk = [&](Log::Reader& reader) {
    const Version retained_from = log.latest()->retained_from;
    versions.clear();
    for (Version version = table.version;
         version != 0 && versions.size() < most && (versions.empty() || version >= retained_from);) {
      const CommitPtr commit = reader.commit(version);
      const auto step = commit->tables.find(table.id);
      const bool is_known = step != commit->tables.end();
      if (commit->is_forgotten || (!is_known && !versions.empty())) break;
      versions.push_back(
          {version, commit->time, commit->operation, is_known ? step->second.row_count : table.row_count});
      version = is_known ? step->second.previous : 0;
    }
  };
  while (!log.read_slots(walk)) continue;
  return versions;
}

}  // namespace lakelet

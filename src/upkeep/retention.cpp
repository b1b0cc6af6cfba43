#include "upkeep/retention.h"

#include "catalog/history.h"
#include "catalog/refs.h"
#include "catalog/retention/expiry.h"
#include "upkeep/collection.h"
#include "upkeep/named_versions.h"

namespace lakelet {
namespace {

/// The commits that must not expire, because something has yet to read them.
class UnreadChanges {
 public:
  UnreadChanges(const LakeState& lake, const SinkPositions& sinks) {
    for (const auto& [branch, ref] : lake.refs) {
      if (ref.is_tag) continue;
      for (const auto& [name, relation] : ref.head->relations) {
        for (std::size_t i = 0; relation.view && i < relation.view->positions.size(); ++i)
          add(*ref.head, relation.view->definition->inputs[i].table_id, relation.view->positions[i].version);
      }
      for (const auto& [name, step] : ref.head->records.steps) {
        for (const auto& [table, position] : step->read) {
          if (add(*ref.head, position.table_id, position.version)) step_branches_.emplace(position.version, branch);
        }
      }
      for (const auto& [name, sink] : ref.head->records.sinks) {
        const Relation* view = ref.head->find(sink->view);
        if (sink->branch != ref.id || view == nullptr) continue;
        const auto position = sinks.find({ref.id, name});
        if (position == sinks.end()) {
          hold_whole(view->table->id);
        } else if (position->second != 0) {
          add(*ref.head, view->table->id, position->second);
        }
      }
    }
  }

  /// Keeps all of a table's changes, for when it is not known how far they have been read.
  void hold_whole(const std::string& table_id) { whole_tables_.insert(table_id); }

  /// Whether something needs the version before that commit.
  bool needs_parent_of(const Commit& commit) const {
    return std::ranges::any_of(commit.tables, [&](const auto& entry) {
      const auto& [id, step] = entry;
      return whole_tables_.contains(id) || (!step.changes.empty() && positions_.contains({id, step.previous_change}));
    });
  }

  /// A step that came with a merge has read a version of the other branch, with which it compares its table.
  bool needs(Version version, const Commit& commit) const {
    const auto [first, last] = step_branches_.equal_range(version);
    return std::any_of(first, last, [&](const auto& entry) { return entry.second != commit.branch; });
  }

 private:
  /// Notes how far a reader has read a table. Returns false if that reader is not behind.
  bool add(const Snapshot& head, const std::string& table_id, Version changed) {
    const Relation* relation = head.find_by_id(table_id);
    if (relation == nullptr || relation->table->changed == changed) return false;
    positions_.emplace(table_id, changed);
    return true;
  }

  std::set<std::pair<std::string, Version>> positions_;
  std::multimap<Version, std::string> step_branches_;
  std::set<std::string> whole_tables_;
};

class RetentionStep {
 public:
  RetentionStep(Session& session, std::uint64_t most_commits)
      : session_(session), log_(session.database().log()), most_commits_(most_commits) {}

  /// The newest version that may become the oldest, going by time alone. It is the one that the lake had at the cutoff.
  Version limit_by_time(const LakeState& lake) const {
    if (!lake.retention) return lake.retained_from;
    const Timestamp cutoff = session_.database().environment().now() - lake.retention->age;
    return std::clamp(version_at(log_, lake, cutoff), lake.retained_from, lake.retained_from + most_commits_);
  }

  std::optional<Proposal> propose(const LakeState& lake, const SinkPositions& sinks) {
    UnreadChanges unread(lake, sinks);
    Version limit = limit_by_time(lake);
    std::map<std::string, std::pair<const Ref*, Ref::Pin>> pins;
    for (const auto& [branch, ref] : lake.refs) {
      for (const NamedVersion& named : named_on(ref)) {
        const Version version = version_for(log_, lake, named.as_of);
        if (version > lake.version) continue;
        if (const Version traced = commit_at(ref, version).version; named.needs_later && traced >= lake.retained_from) {
          limit = std::min(limit, traced);
        } else if (!named.needs_later && finds([&] { snapshot_at(log_, lake, ref, named.as_of); })) {
          const Ref::Pin pin{version, named.as_of.timestamp};
          pins.try_emplace(pin_name(ref, pin), &ref, pin);
        } else {
          // An expired version still names a table that has not been touched since.
          finds([&] {
            const SnapshotPtr past = snapshot_with_table_at(log_, lake, ref, named.table, named.as_of);
            if (const Relation* table = past->find(named.table)) unread.hold_whole(table->table->id);
          });
        }
      }
    }

    Proposal proposal{.operation = expiry_operation, .retained_from = oldest_needed(lake, limit, unread)};
    for (const auto& [name, ref] : lake.refs) {
      if (ref.pin && !pins.contains(name)) proposal.refs.emplace(name, std::nullopt);
    }
    for (const auto& [name, wanted] : pins) {
      const auto& [ref, pin] = wanted;
      if (!lake.refs.contains(name) && commit_at(*ref, pin.version).version < proposal.retained_from)
        proposal.refs.emplace(name, make_pin(log_, lake, *ref, pin));
    }
    if (proposal.retained_from == 0 && proposal.refs.empty()) return std::nullopt;
    if (proposal.retained_from != 0 && proposal.retained_from != prepared_) {
      if (!prepare_expiry(log_, proposal.retained_from)) return std::nullopt;
      prepared_ = proposal.retained_from;
    }
    return proposal;
  }

 private:
  static bool finds(const std::function<void()>& look) {
    try {
      look();
      return true;
    } catch (const NotFoundError&) {
      return false;
    }
  }

  std::vector<NamedVersion> named_on(const Ref& ref) {
    if (ref.is_tag) return {};
    std::vector<NamedVersion> all =
        versions_named_by_objects(session_.connection(), ref, session_.database().environment().now());
    for (const auto& [name, relation] : ref.head->relations) {
      if (!relation.view) continue;
      const auto [named, is_new] = named_.try_emplace({ref.id, relation.view->definition});
      // A plain view or a macro may have been replaced since the last proposal.
      if (is_new || !relation.view->definition->uses.empty())
        named->second = named_versions(session_.connection(), ref, *relation.view);
      all.insert(all.end(), named->second.begin(), named->second.end());
    }
    return all;
  }

  /// The new `retained_from`, which is at most `limit`; or 0 if nothing is worth expiring.
  Version oldest_needed(const LakeState& lake, Version limit, const UnreadChanges& unread) const {
    Version oldest = lake.retained_from;
    bool is_worthwhile = false;
    const bool is_sound = log_.read_slots([&](Log::Reader& reader) {
      for (; oldest < limit && !unread.needs(oldest, *reader.commit(oldest)); ++oldest) {
        session_.workspace().cancellation.check();
        const CommitPtr next = reader.commit(oldest + 1);
        if (next->is_stub || unread.needs_parent_of(*next)) return;
        is_worthwhile = is_worthwhile || is_worth_expiring(*next);
      }
    });
    return is_sound && oldest > 1 && (is_worthwhile || oldest == lake.retained_from + most_commits_) ? oldest : 0;
  }

  Session& session_;
  Log& log_;
  std::uint64_t most_commits_;
  std::map<std::pair<Version, std::shared_ptr<const ViewDefinition>>, std::vector<NamedVersion>> named_;
  /// The version whose checkpoint has been written.
  Version prepared_ = 0;
};

}  // namespace

void set_retention(Database& database, const std::optional<HistoryRetention>& retention) {
  database.check_writable();
  if (database.log().branch() != main_branch) {
    throw InvalidInputError(
        fmt::format("retention is for the whole lake, so it cannot be set on the branch {}", database.log().branch()),
        "open the lake on main");
  }
  if (retention && retention->age.count() < 0)
    throw InvalidInputError("the retention is a negative age", "give zero or more, or none to keep all history");
  database.log().append([&](const LakeState& lake) -> std::optional<Proposal> {
    if (lake.retention == retention) return std::nullopt;
    Proposal proposal{.operation = "set retention"};
    proposal.retention.emplace(retention);
    return proposal;
  });
}

void expire_past_retention(Session& session, const std::function<SinkPositions()>& ask_sinks,
                           std::uint64_t most_commits) {
  Log& log = session.database().log();
  RetentionStep step(session, most_commits);
  const LakePtr lake = log.latest();
  const bool may_expire = step.limit_by_time(*lake) > lake->retained_from;
  if (!may_expire && std::ranges::none_of(lake->refs, [](const auto& entry) { return entry.second.pin.has_value(); }))
    return;
  // A sink only moves forward, so what it says now holds back enough at any later moment.
  const SinkPositions sinks = may_expire ? ask_sinks() : SinkPositions();
  // The first proposal does the reading, outside the turn that this process's writers wait for.
  if (step.propose(*lake, sinks)) log.append([&](const LakeState& latest) { return step.propose(latest, sinks); });
}

}  // namespace lakelet

#include "upkeep/collection.h"

#include "base/scope_exit.h"
#include "catalog/history.h"
#include "catalog/retention/floor.h"
#include "store/reserve.h"
#include "table/blobs.h"
#include "upkeep/dead_state.h"
#include "upkeep/reachable.h"
#include "upkeep/sweep.h"

namespace lakelet {
namespace {

using std::chrono::microseconds;

/// Another collection has got in between, so this one must start again.
struct Overtaken {};

/// Starts from everything that is old enough, and spares whatever turns out to be reachable.
class Collection final : private Reachable::Visitor {
 public:
  explicit Collection(Session& session)
      : session_(session),
        log_(session.database().log()),
        store_(session.database().store()),
        garbage_{.earlier_fence = log_.latest()->fence} {}

  Garbage& garbage() { return garbage_; }

  /// Runs some of the calls below. False if another collection got in between.
  bool attempt(const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const Overtaken&) {
      return false;
    } catch (const CorruptDataError& error) {
      if (log_.latest()->fence != garbage_.earlier_fence) return false;
      throw GarbageCollectionAborted(fmt::format("nothing was deleted, because {}", error.what()), error.hint());
    }
  }

  /// Lists the suspects. With `trims`, those include the records that may end in dead state.
  void begin(microseconds grace_period, bool trims, Version assumed_retained_from = 0) {
    const Timestamp due = session_.database().environment().now() - grace_period;
    list_objects(due);
    // A file's grace counts from when it became unreachable, so the roots are all those since that long ago.
    const LakePtr listed = log_.latest();
    garbage_.horizon = grace_period.count() == 0 ? listed->version : version_at(log_, *listed, due);
    const LakePtr then = log_.state_at(garbage_.horizon);
    if (!then) throw Overtaken();
    const Version oldest = std::max(then->retained_from, listed->collected_before);
    if (oldest != 0 && !log_.read_checkpoint(oldest)) {
      throw CorruptDataError(store_.address(checkpoint_key(oldest)) + " is missing", "restore that file from a backup");
    }
    garbage_.reached = garbage_.collected_before =
        std::max(oldest, grace_period.count() == 0 ? assumed_retained_from : 0);
    // The last slots to expire stay as stubs, so that a writer that is merely slow still learns its outcome.
    const Version stubs = session_.workspace().tuning.upkeep_commits / 2;
    garbage_.floor =
        std::max(listed->floor, garbage_.collected_before > stubs + 1 ? garbage_.collected_before - stubs : 0);
    list_log(trims);
  }

  /// Spares what the versions up to `last` need.
  void search_to(Version last) {
    if (!reachable_) reachable_.emplace(session_.workspace(), log_, visitor(), garbage_.reached, garbage_.horizon);
    const LakeState& lake = reachable_->advance_to(last);
    garbage_.reached = lake.version;
    garbage_.reached_write_id = lake.write_id;
  }

  /// Leaves all but the largest objects to a later collection, so that the fence needs little room.
  void keep_to_largest(std::size_t most) {
    std::multimap<std::uint64_t, std::string, std::greater<>> by_size;
    const std::set<std::string> earlier = earlier_keys();
    for (const auto& [key, size_bytes] : garbage_.objects) {
      if (!earlier.contains(key)) by_size.emplace(size_bytes, key);
    }
    for (std::size_t rank = 0; const auto& [size_bytes, key] : by_size) {
      if (++rank > most) garbage_.objects.erase(key);
    }
  }

  /// Decides what becomes of each record that has not been spared.
  void settle_records() {
    for (auto at = garbage_.records.begin(); at != garbage_.records.end();) {
      session_.workspace().cancellation.check();
      at = settle(at->first, at->second) ? std::next(at) : garbage_.records.erase(at);
    }
    for (auto& [version, suspect] : std::exchange(trim_suspects_, {})) {
      session_.workspace().cancellation.check();
      const bool is_whole = version >= garbage_.collected_before || garbage_.kept_records.contains(version);
      if (!is_whole || suspect.size_bytes < suspect.needed_bytes + least_trimmed_bytes) continue;
      const std::optional<Record> record = read_record(store_, commit_key(version));
      const std::optional<std::uint64_t> kept = record ? trimmed_size(store_, *record, version) : std::nullopt;
      if (kept && suspect.needed_bytes <= *kept && *kept < suspect.size_bytes)
        garbage_.records[version] = {suspect.size_bytes - *kept, Garbage::Fate::trimmed};
    }
  }

  /// Searches the commits that come meanwhile too. It commits nothing if there is no garbage.
  void commit_fence() {
    const LakePtr fenced = log_.append([&](const LakeState& lake) -> std::optional<Proposal> {
      if (lake.fence != garbage_.earlier_fence) throw Overtaken();
      search_to(lake.version);
      if (garbage_.size() == 0 && garbage_.collected_before == lake.collected_before) return std::nullopt;
      return Proposal{.operation = collection_operation, .fence = fence()};
    });
    garbage_.is_fenced = true;
    garbage_.reached = fenced->version;
    garbage_.reached_write_id = fenced->write_id;
    // Only now is it known which records stay, and so which slots follow one.
    for (auto& [version, record] : garbage_.records) {
      if (record.fate == Garbage::Fate::deleted && follows_kept_record(version)) record.fate = Garbage::Fate::tombstone;
    }
  }

 private:
  struct TrimSuspect {
    std::uint64_t size_bytes = 0;
    /// Where the last reachable extent in it ends.
    std::uint64_t needed_bytes = 0;
  };

  Reachable::Visitor& visitor() { return *this; }

  void visit(const Blob& blob) override { garbage_.objects.erase(blob.blob_key); }
  void visit_commit(Version version) override {
    if (version != 0 && version < garbage_.floor) garbage_.named_commits.insert(version);
  }

  void visit_extent(const Extent& extent) override {
    const std::optional<Version> version = version_of_record(extent.key);
    if (!version) {
      garbage_.objects.erase(extent.key);
      return;
    }
    if (*version < garbage_.collected_before && garbage_.kept_records.insert(*version).second)
      garbage_.records.erase(*version);
    if (const auto suspect = trim_suspects_.find(*version); suspect != trim_suspects_.end())
      suspect->second.needed_bytes = std::max(suspect->second.needed_bytes, extent.offset + extent.size_bytes);
  }

  std::vector<ListedObject> list(const std::string& folder) {
    std::vector<ListedObject> objects = store_.list(folder);
    std::erase_if(objects, [](const ListedObject& object) { return !is_lakes_own(object.name); });
    return objects;
  }

  std::set<std::string> earlier_keys() {
    if (garbage_.earlier_fence == 0) return {};
    const CommitPtr commit = log_.read_commit(garbage_.earlier_fence);
    if (!commit->fence) throw Overtaken();  // A later collection has made a stub of it.
    return commit->fence->keys;
  }

  // In this order: a lease is taken before its first object, and ended after its commit.
  void list_objects(Timestamp due) {
    const std::set<std::string> earlier = earlier_keys();
    std::map<std::string, ListedObject> objects;
    for (const std::string folder : {data_folder, blob_folder}) {
      for (const ListedObject& object : list(folder)) objects.emplace(folder + "/" + object.name, object);
    }
    const Timestamp stale = now_ - std::chrono::milliseconds(session_.workspace().tuning.lease_milliseconds);
    std::set<std::string> leased;
    for (const std::string folder : {lease_folder, tmp_folder}) {
      for (const ListedObject& object : list(folder)) {
        if (object.written_at > stale) {
          leased.insert(object.name);
        } else if (object.written_at <= due) {
          garbage_.others.emplace(folder + "/" + object.name, object.size_bytes);
        }
      }
    }
    for (const auto& [key, object] : objects) {
      // Writers consult only the last fence, so it repeats what an earlier collection named and left.
      const bool is_due = object.written_at <= due && !leased.contains(lease_id_of(key));
      if (is_due || earlier.contains(key)) garbage_.objects.emplace(key, object.size_bytes);
    }
  }

  void list_log(bool trims) {
    for (const ListedObject& object : store_.list(log_folder)) {
      const Version version = parse_version_name(object.name).value_or(0);
      if (version != 0 && version < garbage_.collected_before) garbage_.records[version] = {object.size_bytes};
      if (trims && version != 0 && version < garbage_.horizon && object.size_bytes > least_trimmed_bytes)
        trim_suspects_[version] = {object.size_bytes};
    }
    for (const ListedObject& object : store_.list(checkpoint_folder)) {
      const std::optional<Version> version = parse_version_name(object.name);
      if (version && *version < garbage_.collected_before)
        garbage_.others.emplace(checkpoint_key(*version), object.size_bytes);
    }
  }

  bool follows_kept_record(Version version) const {
    return version == 1 || garbage_.kept_records.contains(version - 1);
  }

  /// False if it is as it should be.
  bool settle(Version version, Garbage::DeadRecord& dead) {
    if (version >= garbage_.floor) {
      dead.fate = Garbage::Fate::stub;
      const std::optional<Record> record = read_record(store_, commit_key(version));
      return record && !record->metadata.contains("stub");
    }
    if (!follows_kept_record(version)) return true;
    try {
      const std::optional<Record> record = read_record(store_, commit_key(version));
      return !record || !is_tombstone(*record);
    } catch (const CorruptDataError&) {
      return true;  // Nothing is needed of it.
    }
  }

  Fence fence() const {
    Fence fence{.collected_before = garbage_.collected_before, .floor = garbage_.floor};
    for (const auto& [key, size_bytes] : garbage_.objects) fence.keys.insert(fence.keys.end(), key);
    fence.whole_records.insert(garbage_.kept_records.lower_bound(garbage_.floor), garbage_.kept_records.end());
    for (const auto& [version, record] : garbage_.records) {
      if (record.fate == Garbage::Fate::stub) fence.whole_records.insert(version);
    }
    return fence;
  }

  Session& session_;
  Log& log_;
  ObjectStore& store_;
  Timestamp now_ = session_.database().environment().now();
  Garbage garbage_;
  std::map<Version, TrimSuspect> trim_suspects_;
  std::optional<Reachable> reachable_;
};

/// Finds the garbage, and deletes it unless this is a dry run. The fence names at most `most_objects` new ones.
Collected collect(Session& session, const CollectionOptions& options, Version assumed_retained_from,
                  std::size_t most_objects = SIZE_MAX) {
  constexpr int most_attempts = 500;
  Log& log = session.database().log();
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    Collection collection(session);
    const bool is_done = collection.attempt([&] {
      collection.begin(options.grace_period, true, assumed_retained_from);
      collection.search_to(log.latest()->version);
      if (most_objects != SIZE_MAX) collection.keep_to_largest(most_objects);
      collection.settle_records();
      if (!options.dry_run) collection.commit_fence();
    });
    if (!is_done) continue;
    const Collected counts = collection.garbage().counts();
    if (!options.dry_run) sweep(log, session.workspace().cancellation, collection.garbage());
    return counts;
  }
  throw ConflictError("other garbage collections kept getting in between", "leave the work to those, or try again");
}

/// On a full disk, a first collection with a small fence makes the room for the whole one.
Collected collect_even_if_full(Session& session, const CollectionOptions& options) {
  constexpr std::size_t small_fence_objects = 256;
  Collected counts;
  bool is_retry = false;
  with_reserved_space(session.database().log(), [&] {
    const Collected first =
        std::exchange(is_retry, true) ? collect(session, options, 0, small_fence_objects) : Collected();
    counts = collect(session, options, 0);
    for (const auto count : {&Collected::data, &Collected::blobs, &Collected::records, &Collected::checkpoints,
                             &Collected::leftovers, &Collected::bytes}) {
      counts.*count += first.*count;
    }
  });
  return counts;
}

}  // namespace

Version version_at(Log& log, const LakeState& lake, Timestamp time) {
  return std::max(first_version_after(log, lake, time) - 1, lake.collected_before);
}

void with_reserved_space(Log& log, const std::function<void()>& work) {
  const std::string address = log.store().address(commit_key(0));
  const ScopeExit holding([&] { hold_reserve(address, 0); });
  try {
    return work();
  } catch (const StorageError&) {
    if (!release_reserve(address)) throw;
  }
  work();
}

Collected collect_garbage(Session& session, const CollectionOptions& options, Version assumed_retained_from) {
  if (!options.dry_run) session.database().check_writable();
  if (!session.database().log().exists()) return {};
  const bool has_grace = options.grace_period.count() != 0;
  const Collected all = has_grace ? collect(session, {microseconds(0), true}, assumed_retained_from) : Collected();
  Collected counts =
      options.dry_run ? collect(session, options, assumed_retained_from) : collect_even_if_full(session, options);
  counts.held_back = all.objects() - std::min(all.objects(), counts.objects());
  counts.held_back_bytes = counts.held_back == 0 ? 0 : all.bytes - std::min(all.bytes, counts.bytes);
  return counts;
}

void collect_in_steps(Session& session, microseconds grace_period, std::uint64_t most_commits) {
  Log& log = session.database().log();
  Collection collection(session);
  Garbage& garbage = collection.garbage();
  std::optional<Garbage> saved = load_garbage(log);
  const bool is_resumed = saved.has_value();
  if (is_resumed) {
    garbage = std::move(*saved);
  } else {
    const LakePtr lake = log.latest();
    if (lake->retained_from == lake->collected_before) return;
    const LakePtr then = log.state_at(version_at(log, *lake, session.database().environment().now() - grace_period));
    if (!then || then->retained_from <= lake->collected_before) return;
  }
  const auto search = [&] {
    if (!is_resumed) collection.begin(grace_period, false);
    const Version latest = log.latest()->version;
    collection.search_to(std::min(latest, garbage.reached + most_commits));
    if (garbage.reached < latest) return;
    collection.settle_records();
    collection.commit_fence();
  };
  if (!garbage.is_fenced && !collection.attempt(search)) return;
  // A commit may leave any number of objects, so a large backlog is given larger steps.
  if (garbage.is_fenced)
    sweep(log, session.workspace().cancellation, garbage, std::max<std::size_t>(2 * most_commits, garbage.size() / 4));
  if (!garbage.is_fenced || garbage.size() != 0) return save_garbage(log.store(), garbage);
  forget_garbage(log.store());
}

}  // namespace lakelet

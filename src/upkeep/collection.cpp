#include "upkeep/collection.h"

#include "catalog/history.h"
#include "catalog/stub_packs.h"
#include "table/blobs.h"
#include "upkeep/reachable.h"

namespace lakelet {
namespace {

/// A lake may share its folder with a user's own data/ or tmp/, whose files are not ours to delete.
bool is_lakes_own(const std::string& name) {
  constexpr std::size_t id_digits = 32;
  const std::string id = lease_id_of(name);
  if (id.size() != id_digits || id.find_first_not_of("0123456789abcdef") != std::string::npos) return false;
  const std::size_t dot = name.find_first_not_of("0123456789", id_digits + 1);
  return name == id || (dot > id_digits + 1 && dot != std::string::npos && name[dot] == '.');
}

/// Starts from everything that is old enough, and spares whatever turns out to be reachable.
class Collection final : private Reachable::Visitor {
 public:
  Collection(Session& session, const CollectionOptions& options)
      : session_(session),
        options_(options),
        log_(session.database().log()),
        store_(session.database().store()),
        start_(log_.latest()),
        now_(session.database().environment().now()) {}

  /// False if another collection got in between.
  bool run() {
    try {
      if (!log_.exists()) return true;
      if (!decide()) return false;
    } catch (const CorruptDataError& error) {
      if (log_.latest()->fence != start_->fence) return false;
      throw GarbageCollectionAborted(fmt::format("nothing was deleted, because {}", error.what()), error.hint());
    }
    sweep();
    return true;
  }

  Collected counts;

 private:
  void visit(const CheckedFile& file, FragmentFormat /*format*/) override {
    spare(file.data.key);
    spare(file.checksums.extent.key);
  }
  void visit(const RunPtr& run) override {
    for (const Segment& segment : run->segments) spare(segment.extent.key);
  }
  void visit(const CheckedExtent& extent) override { spare(extent.extent.key); }
  void visit(const Blob& blob) override { spare(blob.blob_key); }

  void spare(const std::string& key) {
    fence_.keys.erase(key);
    records_.erase(key);
  }

  std::vector<ListedObject> list(const std::string& folder) {
    std::vector<ListedObject> objects = store_.list(folder);
    std::erase_if(objects, [](const ListedObject& object) { return !is_lakes_own(object.name); });
    return objects;
  }

  // In this order: a lease is taken before its first object, and ended after its commit.
  void list_candidates(const Fence& earlier) {
    std::map<std::string, Timestamp> objects;
    for (const std::string folder : {data_folder, blob_folder}) {
      for (const ListedObject& object : list(folder)) objects.emplace(folder + "/" + object.name, object.written_at);
    }
    const Timestamp stale = now_ - std::chrono::milliseconds(session_.workspace().tuning.lease_milliseconds);
    std::set<std::string> leased;
    for (const std::string folder : {lease_folder, draft_folder}) {
      for (const ListedObject& object : list(folder)) {
        if (object.written_at > stale) {
          leased.insert(object.name);
        } else if (object.written_at <= now_ - options_.grace_period) {
          leftovers_.push_back(folder + "/" + object.name);
        }
      }
    }
    for (const auto& [key, written_at] : objects) {
      // Writers consult only the last fence, so it repeats what an earlier collection named and left.
      const bool is_due = written_at <= now_ - options_.grace_period && !leased.contains(lease_id_of(key));
      if (is_due || earlier.keys.contains(key)) fence_.keys.insert(key);
    }
  }

  void list_expired(const Fence& earlier) {
    std::set<Version> versions = earlier.whole_records;
    const Version unpacked = earlier.collected_before - earlier.collected_before % stub_pack_commits;
    const Version first = can_pack(unpacked) ? unpacked : earlier.collected_before;
    for (Version version = std::max<Version>(first, 1); version < fence_.collected_before; ++version) {
      versions.insert(version);
    }
    for (const Version version : versions) {
      session_.workspace().cancellation.check();
      const std::optional<Record> record = read_record(store_, commit_key(version));
      if (!record) continue;
      if (record->metadata.contains("stub")) {
        if (can_pack(version) && record->payload_offset != 0) to_shrink_.push_back(version);
        continue;
      }
      fence_.whole_records.insert(version);
      records_.emplace(record->key, version);
    }
    for (const ListedObject& object : store_.list(checkpoint_folder)) {
      const std::optional<Version> version = version_named(object.name);
      if (version && *version < fence_.collected_before) checkpoints_.push_back(checkpoint_key(*version));
    }
  }

  bool decide() {
    const std::optional<Fence> last = start_->fence != 0 ? log_.read_commit(start_->fence)->fence : Fence();
    if (!last) return false;  // A later collection has made a stub of it.
    const Fence& earlier = *last;
    list_candidates(earlier);
    // A file's grace counts from when it became unreachable, so the roots are all those since that long ago.
    const LakePtr listed = log_.latest();
    const Version horizon =
        options_.grace_period.count() == 0
            ? listed->version
            : std::max(first_version_after(log_, *listed, now_ - options_.grace_period) - 1, earlier.collected_before);
    const LakePtr then = log_.state_at(horizon);
    if (!then) return false;
    fence_.collected_before = std::max(then->retained_from, earlier.collected_before);
    list_expired(earlier);
    if (fence_.collected_before != 0 && !log_.read_checkpoint(fence_.collected_before)) {
      throw CorruptDataError(store_.address(checkpoint_key(fence_.collected_before)) + " is missing",
                             "restore that file from a backup");
    }

    Reachable reachable(session_.workspace(), log_, *this, fence_.collected_before, horizon);
    reachable.advance_to(listed->version);
    if (options_.dry_run) return true;
    bool is_alone = true;
    log_.append([&](const LakeState& lake) -> std::optional<Proposal> {
      is_alone = lake.fence == start_->fence;
      if (is_alone) reachable.advance_to(lake.version);
      if (!is_alone || (fence_.keys.empty() && records_.empty() && checkpoints_.empty())) return std::nullopt;
      return Proposal{.operation = collection_operation, .fence = fence_};
    });
    return is_alone;
  }

  /// Whether all the commits that share a pack with it have expired.
  bool can_pack(Version version) const {
    return version / stub_pack_commits < fence_.collected_before / stub_pack_commits;
  }

  void shrink(Version version) {
    const std::string key = commit_key(version);
    const auto [pack, is_new] = is_packed_.try_emplace(version / stub_pack_commits);
    if (is_new) pack->second = can_pack(version) && pack_stubs(store_, version);
    if (pack->second) {
      store_.replace(key, {});
      return;
    }
    std::optional<Record> record = read_record(store_, key);
    if (!record || record->metadata.contains("stub")) return;
    record->metadata = encode_stub(record->metadata);
    store_.replace(key, start_record(*record).view());
  }

  void sweep() {
    const auto remove = [&](const std::string& key, std::uint64_t& count) {
      session_.workspace().cancellation.check();
      if (!options_.dry_run) store_.remove(key);
      ++count;
    };
    for (const std::string& key : fence_.keys) remove(key, key.starts_with(blob_folder) ? counts.blobs : counts.data);
    for (const std::string& key : checkpoints_) remove(key, counts.checkpoints);
    for (const std::string& key : leftovers_) remove(key, counts.leftovers);
    counts.records = records_.size();
    if (options_.dry_run) return;
    for (const auto& [key, version] : records_) to_shrink_.push_back(version);
    for (const Version version : to_shrink_) {
      session_.workspace().cancellation.check();
      shrink(version);
    }
  }

  Session& session_;
  const CollectionOptions& options_;
  Log& log_;
  ObjectStore& store_;
  LakePtr start_;
  Timestamp now_;
  Fence fence_;
  /// Expired ones that nothing refers to.
  std::map<std::string, Version> records_;
  /// At first, earlier collections' stubs that can now be packed.
  std::vector<Version> to_shrink_;
  std::map<Version, bool> is_packed_;
  std::vector<std::string> checkpoints_;
  std::vector<std::string> leftovers_;
};

}  // namespace

Collected collect_garbage(Session& session, const CollectionOptions& options) {
  if (options.grace_period.count() < 0) throw InvalidInputError("grace_period is negative", "give zero or more");
  if (!options.dry_run) session.database().check_writable();
  while (true) {
    Collection collection(session, options);
    if (collection.run()) return collection.counts;
  }
}

}  // namespace lakelet

#include "upkeep/storage_use.h"

#include "base/uri.h"
#include "catalog/retention/floor.h"
#include "catalog/retention/stub_packs.h"
#include "table/blobs.h"
#include "upkeep/garbage.h"
#include "upkeep/reachable.h"

namespace lakelet {
namespace {

/// Only reading the commits tells history from garbage, and on S3 each takes a round trip.
constexpr Version most_local_commits = 4096;
constexpr Version most_remote_commits = 128;

using Part = std::uint64_t StorageUse::*;

class Measurement final : private Reachable::Visitor {
 public:
  explicit Measurement(Session& session)
      : session_(session), log_(session.database().log()), store_(session.database().store()) {}

  StorageUse run() {
    // In this order, an object that is listed and has lost its lease is in a commit that has been read, or in none.
    for (const char* folder : {data_folder, blob_folder, tmp_folder, lease_folder}) list(folder);
    for (const char* folder : {log_folder, checkpoint_folder, floor_folder, stub_folder}) list(folder);
    lake_ = log_.latest();
    try {
      claim_heads();
      if (std::ranges::any_of(objects_, [&](const auto& entry) { return is_unexplained(entry.first, entry.second); })) {
        claim_history();
      }
    } catch (const CorruptDataError&) {
      // Damage, or a collection under way, leaves the rest unsorted. It is for `check` to report damage.
      examined_since_ = Timestamp::max();
    }
    for (const auto& [key, object] : objects_) use_.*part_of_rest(key, object) += object.unclaimed_bytes;
    use_.objects = objects_.size();
    return use_;
  }

 private:
  struct Object {
    Timestamp written_at;
    std::uint64_t unclaimed_bytes = 0;
    /// What needs it first. Null if nothing that was examined does.
    Part owner = nullptr;
    /// The offsets of the extents that have been counted.
    std::set<std::uint64_t> claimed{};
  };

  void list(const std::string& folder) {
    for (const ListedObject& object : store_.list(folder)) {
      objects_.emplace(folder + "/" + object.name, Object{object.written_at, object.size_bytes});
    }
  }

  void claim_heads() {
    claimant_ = &StorageUse::state_bytes;
    for (const auto& [name, ref] : lake_->refs) {
      for (const auto& [view_name, relation] : ref.head->relations) {
        if (!relation.view) continue;
        if (const auto& plan = relation.view->definition->plan) visit(*plan);
        for (const Index& index : relation.view->state) {
          for (const RunPtr& run : index) visit(run);
        }
      }
    }
    claimant_ = &StorageUse::table_bytes;
    Reachable(session_.workspace(), log_, *this, lake_->version, lake_->version).advance_to(lake_->version);
  }

  void claim_history() {
    const Version most = is_uri(store_.address("")) ? most_remote_commits : most_local_commits;
    const Version first = std::max(lake_->retained_from, lake_->version - std::min(lake_->version, most));
    // No earlier commit can name an object that was written after it.
    if (first != lake_->retained_from) examined_since_ = log_.read_commit(first)->time;
    claimant_ = &StorageUse::history_bytes;
    Reachable(session_.workspace(), log_, *this, first, lake_->version).advance_to(lake_->version);
  }

  using Visitor::visit;
  void visit(const Blob& blob) override { visit_extent({.key = blob.blob_key}); }

  void visit_extent(const Extent& extent) override {
    const auto found = objects_.find(extent.key);
    if (found == objects_.end()) return;
    Object& object = found->second;
    if (object.owner == nullptr) object.owner = claimant_;
    // The small changes in old records count as the log, whether or not those records were examined.
    if (claimant_ == &StorageUse::history_bytes || !object.claimed.insert(extent.offset).second) return;
    const std::uint64_t bytes = std::min(extent.size_bytes, object.unclaimed_bytes);
    object.unclaimed_bytes -= bytes;
    use_.*claimant_ += bytes;
  }

  static bool is_in(std::string_view folder, const std::string& key) { return key.substr(0, key.find('/')) == folder; }

  /// Whether it is a record or a checkpoint whose version has expired since the last collection.
  bool has_expired(const std::string& key) const {
    const std::optional<Version> version = parse_version_name(key.substr(key.find('/') + 1));
    return version && *version != 0 && *version >= lake_->collected_before && *version < lake_->retained_from;
  }

  /// Whether it belongs to a write in flight, or is a user's own file in a folder that the lake shares.
  bool is_off_limits(const std::string& key) const {
    if (!is_lakes_own(key.substr(key.find('/') + 1))) return true;
    const auto lease = objects_.find(fmt::format("{}/{}", lease_folder, lease_id_of(key)));
    const auto term = std::chrono::milliseconds(session_.workspace().tuning.lease_milliseconds);
    return lease != objects_.end() && lease->second.written_at > now_ - term;
  }

  static bool is_payload(const std::string& key) {
    return is_in(data_folder, key) || is_in(blob_folder, key) || is_in(tmp_folder, key);
  }

  /// Whether it is garbage unless history needs it.
  bool is_unexplained(const std::string& key, const Object& object) const {
    if (object.owner != nullptr) return false;
    if (is_payload(key)) return !is_off_limits(key);
    return (is_in(log_folder, key) || is_in(checkpoint_folder, key)) && has_expired(key);
  }

  Part part_of_rest(const std::string& key, const Object& object) const {
    if (is_unexplained(key, object)) {
      return object.written_at > examined_since_ ? &StorageUse::garbage_bytes : &StorageUse::unsorted_bytes;
    }
    if (!is_payload(key)) return &StorageUse::log_bytes;
    return object.owner != nullptr ? object.owner : &StorageUse::other_bytes;
  }

  Session& session_;
  Log& log_;
  ObjectStore& store_;
  Timestamp now_ = session_.database().environment().now();
  LakePtr lake_;
  /// By key.
  std::unordered_map<std::string, Object> objects_;
  Part claimant_ = nullptr;
  /// History may need an older object without that having been seen.
  Timestamp examined_since_ = Timestamp::min();
  StorageUse use_;
};

}  // namespace

StorageUse measure_storage(Session& session) { return Measurement(session).run(); }

}  // namespace lakelet

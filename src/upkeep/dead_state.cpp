#include "upkeep/dead_state.h"

namespace lakelet {
namespace {

using Keys = std::set<std::string>;

/// Adds the objects that hold the state of the heads, except of those views that are as they were in `previous`.
void add_state_keys(const LakeState& lake, const LakeState* previous, Keys& keys) {
  for (const auto& [ref_name, ref] : lake.refs) {
    const Snapshot* before =
        previous != nullptr && previous->refs.contains(ref_name) ? previous->refs.at(ref_name).head.get() : nullptr;
    if (before == ref.head.get()) continue;
    for (const auto& [name, relation] : ref.head->relations) {
      const Relation* old = before != nullptr ? before->find(name) : nullptr;
      if (!relation.view || (old != nullptr && old->view == relation.view)) continue;
      for (const Index& index : relation.view->state) {
        for (const RunPtr& run : index) {
          for (const Segment& segment : run->segments) keys.insert(segment.extent.key);
        }
      }
    }
  }
}

/// Returns the keys of dead state, or none if another collection has taken those versions, and their state with them.
Keys find_dead_state(Log& log, Cancellation& cancellation, Version first, Version last) {
  LakePtr lake = log.state_at(first);
  if (!lake) return {};
  Keys dead;
  add_state_keys(*lake, nullptr, dead);
  const bool is_sound = log.read_slots([&](Log::Reader& reader) {
    while (lake && lake->version < last) {
      cancellation.check();
      const LakePtr previous = std::exchange(lake, reader.state_after(*lake));
      if (lake) add_state_keys(*lake, previous.get(), dead);
    }
  });
  if (!is_sound || !lake) return {};
  Keys live;
  add_state_keys(*lake, nullptr, live);
  std::erase_if(dead, [&](const std::string& key) { return live.contains(key); });
  return dead;
}

}  // namespace

std::optional<std::uint64_t> trimmed_size(ObjectStore& store, const Record& record, Version version) {
  const StateTail tail = decode_stored_commit(store, record, version).state;
  if (tail.size_bytes < least_trimmed_bytes) return std::nullopt;
  return record.payload_offset + tail.offset;
}

void trim_record(ObjectStore& store, Version version) {
  std::optional<Record> record = read_record(store, commit_key(version));
  const std::optional<std::uint64_t> size_bytes = record ? trimmed_size(store, *record, version) : std::nullopt;
  const std::unique_ptr<ObjectReader> object = size_bytes ? store.open(record->key) : nullptr;
  if (!object || object->size_bytes() <= *size_bytes) return;
  const std::uint64_t payload_offset = record->payload_offset;
  Bytes kept(*size_bytes - payload_offset, '\0');
  object->read(payload_offset, kept.size(), kept.data());
  ByteBuffer bytes = start_record(*record);
  // These are the only copy of some rows, so bytes that were damaged on their way here must not take their place.
  if (bytes.size() != payload_offset ||
      checksum(kept) != decode_stored_commit(store, *record, version).state.checksum_before)
    return;
  bytes.append(kept);
  store.replace(record->key, bytes.view());
}

void collect_dead_state(Log& log, Cancellation& cancellation, Version first, Version last) {
  for (const std::string& key : find_dead_state(log, cancellation, first, last)) {
    cancellation.check();
    // A run has an object to itself, unlike the extents of a pack.
    if (key.ends_with(".run")) log.store().remove(key);
    const std::optional<Version> version = version_of_record(key);
    if (!version) continue;
    const CommitPtr commit = log.read_commit(*version);
    if (commit->is_stub || commit->state.size_bytes >= least_trimmed_bytes) trim_record(log.store(), *version);
  }
}

}  // namespace lakelet

#include "upkeep/sweep.h"

#include "catalog/retention/floor.h"
#include "catalog/retention/stub_packs.h"
#include "upkeep/dead_state.h"

namespace lakelet {
namespace {

void require_floor(Log& log, const Garbage& garbage) {
  if (garbage.floor <= log.floor()) {
    // Whoever wrote it may have died before it was durable.
    if (garbage.floor != 0) log.store().confirm(floor_key(garbage.floor));
    return;
  }
  FloorStubs stubs;
  for (const Version version : garbage.named_commits) {
    try {
      if (CommitPtr commit = log.read_commit(version); !commit->is_forgotten) stubs.emplace(version, std::move(commit));
    } catch (const CorruptDataError&) {
      continue;  // Only that commit's time and message are lost, which must not keep the lake from shrinking.
    }
  }
  raise_floor(log.store(), garbage.floor, stubs);
}

void make_stub(ObjectStore& store, Version version) {
  std::optional<Record> record = read_record(store, commit_key(version));
  if (!record || record->metadata.contains("stub")) return;
  record->metadata = encode_stub(decode_stored_commit(store, *record, version), version);
  store.replace(record->key, start_record(*record).view());
}

void dispose(ObjectStore& store, Version version, Garbage::Fate fate) {
  switch (fate) {
    case Garbage::Fate::deleted:
      return store.remove(commit_key(version));
    case Garbage::Fate::stub:
      return make_stub(store, version);
    case Garbage::Fate::tombstone:
      return write_tombstone(store, version);
    case Garbage::Fate::trimmed:
      return trim_record(store, version);
  }
}

/// Deletes the objects of a folder that are named after a version, if `span` versions from there lie below the floor.
void remove_below(ObjectStore& store, const char* folder, Version span, Version floor) {
  for (const ListedObject& object : store.list(folder)) {
    const std::optional<Version> version = parse_version_name(object.name);
    if (version && *version + span <= floor) store.remove(fmt::format("{}/{}", folder, object.name));
  }
}

}  // namespace

void sweep(Log& log, Cancellation& cancellation, Garbage& garbage, std::size_t most) {
  invariant(garbage.is_fenced, "garbage is fenced before it is deleted");
  ObjectStore& store = log.store();
  // What needs no write comes first, since the disk may be full.
  for (auto* keys : {&garbage.objects, &garbage.others}) {
    for (; most != 0 && !keys->empty(); --most, keys->erase(keys->begin())) {
      cancellation.check();
      store.remove(keys->begin()->first);
    }
  }
  if (most == 0 || garbage.records.empty()) return;
  require_floor(log, garbage);
  // Slots go in ascending order, so that a record which is still there is never followed by a hole.
  for (auto& records = garbage.records; most != 0 && !records.empty(); --most, records.erase(records.begin())) {
    cancellation.check();
    dispose(store, records.begin()->first, records.begin()->second.fate);
  }
  if (!garbage.records.empty() || garbage.floor == 0) return;
  remove_below(store, stub_folder, stub_pack_commits, garbage.floor);
  remove_below(store, floor_folder, 1, garbage.floor);
}

}  // namespace lakelet

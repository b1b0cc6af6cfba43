#include "upkeep/garbage.h"

#include "store/leases.h"
#include "table/blobs.h"

namespace lakelet {

// NOLINTBEGIN(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Garbage::DeadRecord, size_bytes, fate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Garbage, earlier_fence, collected_before, floor, horizon, reached, is_fenced,
                                   objects, records, others, kept_records, named_commits)
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr const char* progress_key = "leases/collection";

}  // namespace

Collected Garbage::counts() const {
  Collected counts{.records = records.size()};
  for (const auto& [key, size_bytes] : objects) {
    ++(key.starts_with(blob_folder) ? counts.blobs : counts.data);
    counts.bytes += size_bytes;
  }
  for (const auto& [version, record] : records) counts.bytes += record.size_bytes;
  for (const auto& [key, size_bytes] : others) {
    ++(key.starts_with(checkpoint_folder) ? counts.checkpoints : counts.leftovers);
    counts.bytes += size_bytes;
  }
  return counts;
}

bool is_lakes_own(const std::string& name) {
  constexpr std::size_t id_digits = 32;
  const std::string id = lease_id_of(name);
  if (id.size() != id_digits || id.find_first_not_of("0123456789abcdef") != std::string::npos) return false;
  const std::size_t dot = name.find_first_not_of("0123456789", id_digits + 1);
  return name == id || (dot > id_digits + 1 && dot != std::string::npos && name[dot] == '.');
}

void save_garbage(ObjectStore& store, const Garbage& garbage) {
  Record record{progress_key, garbage.reached_write_id, garbage};
  store.replace(record.key, start_record(record).view());
}

void forget_garbage(ObjectStore& store) { store.remove(progress_key); }

std::optional<Garbage> load_garbage(Log& log) {
  return read_advisory_record(log.store(), progress_key, [&](const Record& record) -> std::optional<Garbage> {
    auto garbage = record.metadata.get<Garbage>();
    garbage.reached_write_id = record.write_id;
    // The lake may have been restored from a backup, which has not kept this object in step with the log.
    const bool is_current = log.latest()->fence == (garbage.is_fenced ? garbage.reached : garbage.earlier_fence);
    if (is_current && has_write_id(log.store(), commit_key(garbage.reached), record.write_id)) return garbage;
    return std::nullopt;
  });
}

}  // namespace lakelet

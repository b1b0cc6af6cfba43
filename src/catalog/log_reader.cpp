// How a Log reads slots that may have been deleted meanwhile. catalog/retention/floor.h says why that needs care.
#include "catalog/log.h"
#include "catalog/retention/floor.h"

namespace lakelet {

std::optional<Record> Log::Reader::read_slot(Version version) {
  // Commits wait in memory until they are confirmed, so a long walk confirms as it goes.
  constexpr std::size_t most_unconfirmed = 256;
  if (unconfirmed_.size() >= most_unconfirmed) confirm();
  if (version != 0) oldest_read_ = std::min(oldest_read_, version);
  return read_record(log_.store_, commit_key(version));
}

Record Log::Reader::existing_record(Version version) {
  std::optional<Record> record = read_slot(version);
  if (!record) throw_damaged(log_.store_.address(commit_key(version)), "it is missing");
  return std::move(*record);
}

CommitPtr Log::Reader::decode(const Record& record, Version version) {
  auto commit = std::make_shared<const Commit>(decode_stored_commit(log_.store_, record, version));
  unconfirmed_.insert_or_assign(version, Unconfirmed{commit, 2 * record.payload_offset});
  return commit;
}

CommitPtr Log::Reader::commit(Version version) {
  if (const auto found = unconfirmed_.find(version); found != unconfirmed_.end()) return found->second.commit;
  if (CommitPtr cached = log_.cache_.find<Commit>(version, 0)) return cached;
  if (version != 0 && version < log_.floor_) return log_.stub_below_floor(version);
  return decode(existing_record(version), version);
}

LakePtr Log::Reader::apply(const Record& record, const LakeState& parent) {
  const CommitPtr commit = decode(record, parent.version + 1);
  if (commit->is_stub) return nullptr;
  return std::make_shared<const LakeState>(
      decode_record(log_.store_, record, parent.version + 1, [&] { return apply_commit(record, *commit, parent); }));
}

LakePtr Log::Reader::state_after(const LakeState& parent) {
  return parent.version + 1 < log_.floor_ ? nullptr : apply(existing_record(parent.version + 1), parent);
}

bool Log::Reader::confirm() {
  if (oldest_read_ == pending_version) return is_sound_;
  is_sound_ = std::exchange(oldest_read_, pending_version) >= log_.floor() && is_sound_;
  for (const auto& [version, read] : std::exchange(unconfirmed_, {})) {
    if (is_sound_) log_.cache_.insert(version, 0, read.commit, read.size_bytes);
  }
  return is_sound_;
}

bool Log::read_slots(const std::function<void(Reader&)>& work) {
  Reader reader(*this);
  try {
    work(reader);
  } catch (const CorruptDataError&) {
    if (reader.confirm()) throw;
  }
  return reader.confirm();
}

Version Log::floor() {
  const Version listed = read_floor(store_);
  const CancellableLock lock(floor_mutex_);
  return floor_ = std::max(floor_.load(), listed);
}

CommitPtr Log::stub_below_floor(Version version) {
  std::shared_ptr<const FloorStubs> stubs;
  for (Version known = floor_; !stubs; known = floor_) {
    stubs = cache_.find<FloorStubs>(known, 0);
    if (stubs) break;
    if (std::optional<FloorStubs> read = read_floor_stubs(store_, known)) {
      stubs = std::make_shared<const FloorStubs>(std::move(*read));
      cache_.insert(known, 0, stubs, stubs->size() * 2 * sizeof(Commit));
    } else if (floor() == known) {
      throw_damaged(store_.address(floor_key(known)), "it is missing");
    }
  }
  if (const auto found = stubs->find(version); found != stubs->end()) return found->second;
  return std::make_shared<const Commit>(Commit{.is_stub = true, .is_forgotten = true});
}

CommitPtr Log::read_commit(Version version) {
  CommitPtr commit;
  return read_slots([&](Reader& reader) { commit = reader.commit(version); }) ? commit : stub_below_floor(version);
}

}  // namespace lakelet

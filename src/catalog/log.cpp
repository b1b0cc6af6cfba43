#include "catalog/log.h"

#include <charconv>
#include <ranges>

#include "base/errors.h"
#include "catalog/contention.h"
#include "catalog/receipt.h"

namespace lakelet {
namespace {

/// Runs `decode` on a record that should be of `version`. Metadata that does not parse is damage, and names the file.
template <class Decode>
auto decode_record(const ObjectStore& store, const Record& record, Version version, Decode decode) {
  try {
    if (record.metadata.at("version") != version) throw std::invalid_argument("it belongs to another version");
    return decode();
  } catch (const LakeletError&) {
    throw;
  } catch (const std::exception& error) {
    throw_damaged(store.address(record.key), error.what());
  }
}

// A collection may swap a checkpoint for a newer one while they are being listed, and the listing then shows neither.
constexpr int most_listings = 10;

void keep_objects(const Payload& payload, bool kept) {
  for (const auto& object : payload.objects()) object->keep(kept);
}

void for_each_lease(const Payload& payload, void (Lease::*action)()) {
  for (const auto& object : payload.objects()) {
    if (object->lease()) (*object->lease().*action)();
  }
}

}  // namespace

std::string commit_key(Version version) { return fmt::format("{}/{:020}", log_folder, version); }

std::string checkpoint_key(Version version) { return fmt::format("{}/{:020}", checkpoint_folder, version); }

std::optional<Version> version_named(const std::string& name) {
  Version version = 0;
  std::from_chars(name.data(), name.data() + name.size(), version);
  return fmt::format("{:020}", version) == name ? std::optional(version) : std::nullopt;
}

Log::Log(ObjectStore& store, const Environment& environment, Cache& cache, std::string branch)
    : store_(store), environment_(environment), cache_(cache), branch_(std::move(branch)) {
  check_for_gap();
}

// A lost record must not pass for the end of the log: readers would miss commits, and a writer would fill the hole.
// A later checkpoint would have been listed, so only the records up to the next two can be past a gap.
void Log::check_for_gap() {
  const auto next_version = [&] { return exists() ? latest()->version + 1 : 0; };
  const Version next = next_version();
  std::vector<std::string> later(2 * environment_.tuning.checkpoint_commits);
  for (Version version = next; std::string& key : later) key = commit_key(++version);
  // If the log has grown, another writer is at work.
  if (!store_.holds_any(later) || next_version() != next) return;
  throw_damaged(store_.address(commit_key(next)), "it is missing, though later commits exist");
}

bool Log::exists() {
  const std::scoped_lock lock(mutex_);
  if (latest_) return true;
  latest_ = newest_checkpoint(pending_version);
  if (latest_) existing_record(latest_->version);
  return latest_ != nullptr;
}

void Log::create() {
  if (exists()) return;
  Record record{commit_key(0), environment_.new_id(), encode_first_commit(environment_.now())};
  if (store_.put_if_absent(record.key, start_record(record).view()) != PutOutcome::created) store_.confirm(record.key);
  if (!exists()) throw StorageError("cannot create " + store_.address(record.key), "check the storage and try again");
}

LakePtr Log::read_checkpoint(Version version) {
  try {
    const std::optional<Record> record = read_record(store_, checkpoint_key(version));
    if (!record) return nullptr;
    return std::make_shared<const LakeState>(
        decode_record(store_, *record, version, [&] { return decode_checkpoint(*record); }));
  } catch (const CorruptDataError&) {
    const std::scoped_lock lock(damage_mutex_);
    damaged_checkpoints_.insert(version);
    throw;
  }
}

std::vector<std::string> Log::repair_checkpoints() {
  std::unique_lock lock(damage_mutex_);
  const std::set<Version> damaged = damaged_checkpoints_;
  lock.unlock();
  std::vector<std::string> notices;
  for (const Version version : damaged) {
    const std::string address = store_.address(checkpoint_key(version));
    try {
      // An expired one is left for garbage collection.
      if (const LakePtr lake = version < known()->retained_from ? nullptr : state_at(version)) {
        require_checkpoint(*lake);
        notices.push_back(address + " was damaged, and has been rebuilt from the log");
      }
    } catch (const LakeletError& error) {
      notices.push_back(fmt::format("{} is damaged, and could not be rebuilt: {}", address, error.what()));
    }
  }
  // Only now, since finding a state reads the damaged checkpoints again.
  lock.lock();
  for (const Version version : damaged) damaged_checkpoints_.erase(version);
  return notices;
}

LakePtr Log::newest_checkpoint(Version at_most) {
  for (const auto objects = store_.list(checkpoint_folder);
       const ListedObject& object : objects | std::views::reverse) {
    const std::optional<Version> version = version_named(object.name);
    try {
      if (LakePtr lake = version && *version <= at_most ? read_checkpoint(*version) : nullptr) return lake;
    } catch (const CorruptDataError&) {
      continue;  // The log holds the same facts.
    }
  }
  const std::optional<Record> first = read_record(store_, commit_key(0));
  if (!first) return nullptr;
  return std::make_shared<const LakeState>(LakeState{.time = remember(*first, 0)->time, .write_id = first->write_id});
}

Record Log::existing_record(Version version) {
  std::optional<Record> record = read_record(store_, commit_key(version));
  if (!record) throw_damaged(store_.address(commit_key(version)), "it is missing");
  return std::move(*record);
}

std::shared_ptr<const Commit> Log::remember(const Record& record, Version version) {
  auto commit =
      std::make_shared<const Commit>(decode_record(store_, record, version, [&] { return decode_commit(record); }));
  cache_.insert(version, 0, commit, 2 * record.payload_offset);
  return commit;
}

std::shared_ptr<const Commit> Log::read_commit(Version version) {
  if (auto commit = cache_.find<Commit>(version, 0)) return commit;
  return remember(existing_record(version), version);
}

LakePtr Log::apply(const Record& record, const LakeState& parent) {
  const std::shared_ptr<const Commit> commit = remember(record, parent.version + 1);
  if (commit->is_stub) return nullptr;
  return std::make_shared<const LakeState>(
      decode_record(store_, record, parent.version + 1, [&] { return apply_commit(record, *commit, parent); }));
}

LakePtr Log::state_after(const LakeState& parent) { return apply(existing_record(parent.version + 1), parent); }

LakePtr Log::known() {
  const std::scoped_lock lock(mutex_);
  return latest_ ? latest_ : std::make_shared<const LakeState>();
}

LakePtr Log::latest() {
  if (!exists()) return std::make_shared<const LakeState>();
  const std::scoped_lock lock(mutex_);
  // Another lake in this place numbers its commits alike. Reading one would give wrong rows, and adding one ruin it.
  if (!has_write_id(store_, commit_key(latest_->version), latest_->write_id)) {
    throw StorageError(fmt::format("the lake at {} was deleted or replaced after it was opened", store_.address("")),
                       "open it again");
  }
  while (const std::optional<Record> record = read_record(store_, commit_key(latest_->version + 1))) {
    LakePtr next = apply(*record, *latest_);
    for (int listing = 0; listing < most_listings && (!next || next->version <= latest_->version); ++listing) {
      next = newest_checkpoint(pending_version);
    }
    if (!next || next->version <= latest_->version) {
      throw_damaged(store_.address(checkpoint_folder),
                    "the checkpoint that stands for the expired commits is unreadable");
    }
    latest_ = std::move(next);
  }
  return latest_;
}

const Ref& Log::own_ref(const LakeState& lake) {
  const auto found = lake.refs.find(branch_);
  if (Version unset = pending_version; found != lake.refs.end()) {
    if (branch_id_.compare_exchange_strong(unset, found->second.id) || unset == found->second.id) return found->second;
  }
  if (branch_id_ != pending_version) {
    throw NotFoundError(fmt::format("{} was dropped after the lake was opened on it", branch_), "open another branch");
  }
  throw NotFoundError(fmt::format("the lake at {} has no branch or tag named {}", store_.address(""), branch_),
                      fmt::format("it has {}", fmt::join(std::views::keys(lake.refs), ", ")));
}

LakePtr Log::state_at(Version version) {
  if (LakePtr newest = known(); version == newest->version) return newest;
  if (LakePtr cached = cache_.find<LakeState>(version, 0)) return cached;
  LakePtr lake;
  for (int listing = 1; !lake; ++listing) {
    lake = newest_checkpoint(version);
    if (!lake) throw_damaged(store_.address(commit_key(0)), "it is missing");
    while (lake && lake->version < version) lake = state_after(*lake);
    if (lake) break;
    const Version oldest = latest()->collected_before;
    if (version < oldest) return nullptr;
    if (listing == most_listings) {
      throw_damaged(store_.address(checkpoint_key(oldest)), "it is unreadable, and stands for the expired commits");
    }
  }
  constexpr std::size_t bytes_per_relation = 32 << 10;
  std::size_t relations = 0;
  for (const auto& [name, ref] : lake->refs) relations += ref.head->relations.size();
  cache_.insert(version, 0, lake, relations * bytes_per_relation);
  return lake;
}

Attempt Log::prepare(const Proposal& proposal, const LakeState& parent) const {
  Attempt attempt;
  const Timestamp time = std::max(environment_.now(), parent.time + std::chrono::microseconds(1));
  attempt.metadata = encode_commit(proposal, time, parent, attempt.payload);
  return attempt;
}

// A retried put can collide with its own first attempt, so "exists" does not yet mean that we lost.
std::optional<Record> Log::find_own(const Attempt& attempt, const LakeState& parent, PutOutcome outcome) {
  const std::string key = commit_key(parent.version + 1);
  try {
    std::optional<Record> found = read_record(store_, key);
    if (!found) {
      throw StorageError(outcome == PutOutcome::exists ? "it exists but cannot be found" : "no reply came", "");
    }
    if (found->write_id != attempt.write_id) return std::nullopt;
    store_.confirm(key);
    return found;
  } catch (const UnsupportedError&) {
    return std::nullopt;  // We never write what we cannot read.
  } catch (const LakeletError& error) {
    for_each_lease(attempt.payload, &Lease::abandon);
    throw AmbiguousCommitError(fmt::format("cannot tell whether {} was written: {}", store_.address(key), error.what()),
                               "once the storage works again, pass this error's receipt to recover_write",
                               write_receipt(attempt, parent, branch_));
  }
}

LakePtr Log::try_append(const Attempt& attempt, const LakeState& parent) {
  create();
  Record record{commit_key(parent.version + 1), attempt.write_id, attempt.metadata};
  ByteBuffer bytes = start_record(record);
  attempt.payload.append_to(bytes);
  // The writer learns the new state as every reader will, and does so first, while failing is still harmless.
  const auto commit = std::make_shared<const Commit>(decode_commit(record));
  LakePtr lake = std::make_shared<const LakeState>(apply_commit(record, *commit, parent));

  const PutOutcome outcome = store_.put_if_absent(record.key, bytes.view());
  keep_objects(attempt.payload, true);
  const std::optional<Record> found =
      outcome == PutOutcome::created ? std::nullopt : find_own(attempt, parent, outcome);
  if (outcome != PutOutcome::created && !found) {
    keep_objects(attempt.payload, false);
    return nullptr;
  }
  for_each_lease(attempt.payload, &Lease::end);
  // A recovery may have made the same transaction with other bytes. Then the next call reads what is there.
  if (found && found->metadata != record.metadata) return lake;
  cache_.insert(lake->version, 0, commit, 2 * record.payload_offset);
  publish(lake);
  return lake;
}

LakePtr Log::append(const std::function<std::optional<Proposal>(const LakeState&)>& propose) {
  const std::string write_id = environment_.new_id();
  Cancellation never(nullptr);
  for (Contention contention(store_, environment_, never);; contention.lose_slot()) {
    contention.start_try({});
    const auto turn = take_turn();
    LakePtr parent = latest();
    const std::optional<Proposal> proposal = propose(*parent);
    if (!proposal) return parent;
    Attempt attempt = prepare(*proposal, *parent);
    attempt.write_id = write_id;
    if (LakePtr lake = try_append(attempt, *parent)) return lake;
  }
}

void Log::publish(const LakePtr& lake) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    if (latest_->version < lake->version) latest_ = lake;
  }
  try {
    if (lake->version % environment_.tuning.checkpoint_commits != 0) return;
    Record record{checkpoint_key(lake->version), lake->write_id, encode_checkpoint(*lake)};
    store_.put_if_absent(record.key, start_record(record).view());
  } catch (const std::exception&) {
    return;  // The commit stands. Without this checkpoint, opening reads more of the log until the next one.
  }
}

void Log::require_checkpoint(const LakeState& lake) {
  Record record{checkpoint_key(lake.version), lake.write_id, encode_checkpoint(lake)};
  const ByteBuffer bytes = start_record(record);
  if (store_.put_if_absent(record.key, bytes.view()) == PutOutcome::created) return;
  store_.replace(record.key, bytes.view());  // The one that is there may be damaged.
  store_.confirm(record.key);
}

}  // namespace lakelet

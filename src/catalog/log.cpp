#include "catalog/log.h"

#include <charconv>
#include <ranges>

#include "base/concurrency/cancellable_lock.h"
#include "base/errors.h"
#include "catalog/contention.h"
#include "catalog/receipt.h"
#include "store/reserve.h"
#include "store/side_by_side.h"

namespace lakelet {
namespace {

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

/// Reads at least the slot `first`, and up to `count` in all. A later one that is unsound ends the list, since the log
/// may end before it. The reader notes only the first, which is the one that the floor would pass first.
std::vector<std::optional<Record>> read_slots_at_once(ObjectStore& store, Log::Reader& reader, Version first,
                                                      std::size_t count) {
  std::vector<std::optional<Record>> records(count);
  std::vector<std::uint8_t> is_unsound(count);
  send_side_by_side(count, [&](std::size_t i) {
    try {
      records[i] = i == 0 ? reader.read_slot(first) : read_record(store, commit_key(first + i));
    } catch (const CorruptDataError&) {
      if (i == 0) throw;
      is_unsound[i] = 1;
    }
  });
  records.resize(static_cast<std::size_t>(std::ranges::find(is_unsound, 1) - is_unsound.begin()));
  return records;
}

}  // namespace

std::string commit_key(Version version) { return fmt::format("{}/{:020}", log_folder, version); }

std::string checkpoint_key(Version version) { return fmt::format("{}/{:020}", checkpoint_folder, version); }

std::optional<Version> parse_version_name(const std::string& name) {
  Version version = 0;
  std::from_chars(name.data(), name.data() + name.size(), version);
  return fmt::format("{:020}", version) == name ? std::optional(version) : std::nullopt;
}

std::optional<Version> version_of_record(const std::string& key) {
  const std::size_t slash = key.find('/');
  return std::string_view(key).substr(0, slash) == log_folder ? parse_version_name(key.substr(slash + 1))
                                                              : std::nullopt;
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
  const CancellableLock lock(mutex_);
  if (latest_) return true;
  const LakePtr lake = newest_checkpoint(pending_version);
  if (!lake) return false;
  lake_id_ = lake->version == 0 ? lake->write_id : read_lake_id();
  if (lake->version != 0 && !store_.open(commit_key(lake->version)) && floor() <= lake->version)
    throw_damaged(store_.address(commit_key(lake->version)), "it is missing");
  latest_ = lake;
  return true;
}

std::string Log::read_lake_id() {
  try {
    return read_record(store_, commit_key(0)).value_or(Record()).write_id;
  } catch (const CorruptDataError&) {
    return "";  // The lake is whole without it, since it has a checkpoint.
  }
}

void Log::create() {
  if (exists()) return;
  Record record{commit_key(0), environment_.new_id(), encode_first_commit(environment_.now())};
  if (store_.put_if_absent(record.key, start_record(record).view()) != PutOutcome::created) store_.confirm(record.key);
  if (!exists()) throw StorageError("cannot create " + store_.address(record.key), "check the storage and try again");
  hold_reserve(store_.address(record.key), 0);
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
    const std::optional<Version> version = parse_version_name(object.name);
    try {
      if (LakePtr lake = version && *version <= at_most ? read_checkpoint(*version) : nullptr) return lake;
    } catch (const CorruptDataError&) {
      continue;  // The log holds the same facts.
    }
  }
  const std::optional<Record> first = read_record(store_, commit_key(0));
  if (!first) return nullptr;
  const Timestamp time = decode_stored_commit(store_, *first, 0).time;
  return std::make_shared<const LakeState>(LakeState{.time = time, .write_id = first->write_id});
}

LakePtr Log::known() {
  const std::scoped_lock lock(mutex_);
  return latest_ ? latest_ : std::make_shared<const LakeState>();
}

void Log::throw_replaced() const {
  throw StorageError(fmt::format("the lake at {} was deleted or replaced after it was opened", store_.address("")),
                     "open it again");
}

bool Log::read_forward() {
  // Another lake in this place numbers its commits alike. Reading one would give wrong rows, and adding one ruin it.
  bool is_same = false;
  try {
    is_same = has_write_id(store_, commit_key(latest_->version), latest_->write_id);
  } catch (const CorruptDataError&) {
    if (floor() <= latest_->version) throw;
  }
  if (!is_same) {
    // The record's write id may be damaged, which reading all of it tells.
    if (floor() <= latest_->version) read_record(store_, commit_key(latest_->version));
    if (floor() <= latest_->version || (!lake_id_.empty() && read_lake_id() != lake_id_)) throw_replaced();
    return false;
  }
  LakePtr lake = latest_;
  const bool is_sound = read_slots([&](Reader& reader) {
    for (std::size_t found = 0; lake;) {
      // Most calls find a commit or two. One that has found more is likely to find many.
      const std::size_t count = store_.is_remote() && found >= 2 ? std::min(3 * found, most_requests_at_once / 2) : 1;
      for (const std::optional<Record>& record : read_slots_at_once(store_, reader, lake->version + 1, count)) {
        if (!record || !lake) return;
        lake = reader.apply(*record, *lake);
        ++found;
      }
    }
  });
  if (!is_sound || !lake) return false;
  latest_ = std::move(lake);
  return true;
}

LakePtr Log::latest() {
  if (!exists()) return std::make_shared<const LakeState>();
  const CancellableLock lock(mutex_);
  for (int futile_listings = 0; !read_forward();) {
    if (LakePtr next = newest_checkpoint(pending_version); next && next->version > latest_->version) {
      latest_ = std::move(next);
    } else if (++futile_listings == most_listings) {
      throw_damaged(store_.address(checkpoint_folder),
                    "the checkpoint that stands for the expired commits is unreadable");
    }
  }
  return latest_;
}

LakePtr Log::next_parent() {
  if (!exists()) return latest();
  const LakePtr lake = known();
  return lake->version + 1 < floor_ || store_.open(commit_key(lake->version + 1)) ? latest() : lake;
}

const Ref& Log::own_ref(const LakeState& lake) {
  const auto found = lake.refs.find(branch_);
  if (Version unset = pending_version; found != lake.refs.end()) {
    if (branch_id_.compare_exchange_strong(unset, found->second.id) || unset == found->second.id) return found->second;
  }
  if (branch_id_ != pending_version) {
    throw NotFoundError(fmt::format("{} was dropped after the lake was opened on it", branch_), "open another branch");
  }
  std::vector<std::string> names;
  for (const auto& [name, ref] : lake.refs) {
    if (!ref.pin) names.push_back(name);
  }
  throw NotFoundError(fmt::format("the lake at {} has no branch or tag named {}", store_.address(""), branch_),
                      fmt::format("it has {}", fmt::join(names, ", ")));
}

LakePtr Log::state_at(Version version) {
  if (LakePtr newest = known(); version == newest->version) return newest;
  if (LakePtr cached = cache_.find<LakeState>(version, 0)) return cached;
  LakePtr lake;
  for (int listing = 1; !lake; ++listing) {
    lake = newest_checkpoint(version);
    if (!lake) throw_damaged(store_.address(commit_key(0)), "it is missing");
    const auto replay = [&](Reader& reader) {
      while (lake && lake->version < version) lake = reader.state_after(*lake);
    };
    if (!read_slots(replay)) lake = nullptr;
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
Log::Outcome Log::read_back(const Record& record, PutOutcome outcome) {
  try {
    const std::optional<Record> found = read_record(store_, record.key);
    if (!found) {
      throw StorageError(outcome == PutOutcome::exists ? "it exists but cannot be found" : "no reply came", "");
    }
    if (found->write_id != record.write_id) return Outcome::lost;
    store_.confirm(record.key);
    return found->metadata == record.metadata ? Outcome::committed : Outcome::recovered;
  } catch (const UnsupportedError&) {
    return Outcome::lost;  // We never write what we cannot read.
  }
}

Log::Outcome Log::learn_outcome(const Attempt& attempt, const LakeState& parent, const Record& record,
                                PutOutcome outcome) {
  std::string problem = "this process stalled for so long that garbage collection has passed that commit";
  std::string hint = "look at the rows to see whether the write happened, before you repeat it";
  try {
    const Outcome found = outcome == PutOutcome::created ? Outcome::committed : read_back(record, outcome);
    // Below the floor, our record may be a stray one, and another's may have taken the place of ours.
    if (floor() <= parent.version + 1) return found;
  } catch (const LakeletError& error) {
    problem = error.what();
    hint = "once the storage works again, pass this error's receipt to recover_write";
  }
  for_each_lease(attempt.payload, &Lease::abandon);
  throw AmbiguousCommitError(fmt::format("cannot tell whether {} was written: {}", store_.address(record.key), problem),
                             hint, write_receipt(attempt, parent, branch_));
}

LakePtr Log::try_append(const Attempt& attempt, const LakeState& parent) {
  create();
  Record record{commit_key(parent.version + 1), attempt.write_id, attempt.metadata};
  ByteBuffer bytes = start_record(record);
  attempt.payload.append_to(bytes);
  // The writer learns the new state as every reader will, and does so first, while failing is still harmless.
  const auto commit = std::make_shared<const Commit>(decode_commit(record));
  LakePtr lake = std::make_shared<const LakeState>(apply_commit(record, *commit, parent));

  // A lake that is created by its first commit has no record to be known by.
  if (!parent.write_id.empty() && !has_write_id(store_, commit_key(parent.version), parent.write_id)) {
    latest();  // This throws if the lake was replaced. Else the floor has passed the parent.
    return nullptr;
  }
  const PutOutcome outcome = store_.put_if_absent(record.key, bytes.view());
  keep_objects(attempt.payload, true);
  const Outcome found = learn_outcome(attempt, parent, record, outcome);
  if (found == Outcome::lost) {
    keep_objects(attempt.payload, false);
    return nullptr;
  }
  for_each_lease(attempt.payload, &Lease::end);
  if (found == Outcome::recovered) return lake;  // The next call reads what is there.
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
    hold_reserve(store_.address(commit_key(0)), record.payload_offset);
  } catch (const std::exception&) {
    return;  // The commit stands. Without this checkpoint, opening reads more of the log until the next one.
  }
}

void Log::require_checkpoint(const LakeState& lake) {
  // The commit may be another writer's, and not yet durable. A checkpoint that outlived it would stand for nothing.
  store_.confirm(commit_key(lake.version));
  Record record{checkpoint_key(lake.version), lake.write_id, encode_checkpoint(lake)};
  put_durably(store_, record.key, start_record(record).view());
}

}  // namespace lakelet

#include "catalog/log.h"

#include <charconv>
#include <ranges>

#include "base/errors.h"

namespace lakelet {
namespace {

std::string commit_key(Version version) { return fmt::format("log/{:020}", version); }
std::string checkpoint_key(Version version) { return fmt::format("checkpoints/{:020}", version); }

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

}  // namespace

Log::Log(ObjectStore& store, const Environment& environment, Cache& cache)
    : store_(store), environment_(environment), cache_(cache) {
  check_for_gap();
}

// A lost record must not pass for the end of the log: readers would miss commits, and a writer would fill the hole.
// A later checkpoint would have been listed, so only the records up to the next two can be past a gap.
void Log::check_for_gap() {
  const auto next_version = [&] { return exists() ? head()->version + 1 : 0; };
  const Version next = next_version();
  for (Version later = next + 1; later <= next + 2 * environment_.tuning.checkpoint_commits; ++later) {
    if (!store_.open(commit_key(later))) continue;
    if (next_version() != next) return;  // Another writer is at work.
    throw_damaged(store_.address(commit_key(next)), "it is missing, though later commits exist");
  }
}

bool Log::exists() {
  const std::scoped_lock lock(mutex_);
  if (!head_.snapshot) head_ = newest_checkpoint(pending_version);
  return head_.snapshot != nullptr;
}

void Log::create() {
  if (exists()) return;
  Record record{commit_key(0), environment_.new_id(), encode_first_commit(environment_.now())};
  if (store_.put_if_absent(record.key, start_record(record).view()) != PutOutcome::created) store_.confirm(record.key);
  if (!exists()) throw StorageError("cannot create " + store_.address(record.key), "check the storage and try again");
}

Log::Loaded Log::loaded(const Record& record, Snapshot snapshot) {
  return {std::make_shared<const Snapshot>(std::move(snapshot)), record.key, record.write_id};
}

Log::Loaded Log::newest_checkpoint(Version at_most) {
  for (const std::vector<std::string> names = store_.list("checkpoints");
       const auto& name : names | std::views::reverse) {
    Version version = 0;
    std::from_chars(name.data(), name.data() + name.size(), version);
    if (version > at_most || checkpoint_key(version) != "checkpoints/" + name) continue;
    try {
      if (const std::optional<Record> record = read_record(store_, checkpoint_key(version))) {
        return loaded(*record, decode_record(store_, *record, version, [&] { return decode_checkpoint(*record); }));
      }
    } catch (const CorruptDataError&) {
      continue;  // The log holds the same facts.
    }
  }
  const std::optional<Record> first = read_record(store_, commit_key(0));
  if (!first) return {};
  return loaded(*first, {.time = remember(*first, 0)->time, .schemas = {}, .relations = {}});
}

std::shared_ptr<const Commit> Log::remember(const Record& record, Version version) {
  auto commit =
      std::make_shared<const Commit>(decode_record(store_, record, version, [&] { return decode_commit(record); }));
  cache_.insert(version, 0, commit, 2 * record.payload_offset);
  return commit;
}

std::shared_ptr<const Commit> Log::read_commit(Version version) {
  if (auto commit = cache_.find<Commit>(version, 0)) return commit;
  const std::optional<Record> record = read_record(store_, commit_key(version));
  if (!record) throw_damaged(store_.address(commit_key(version)), "it is missing");
  return remember(*record, version);
}

Log::Loaded Log::read_next(const Snapshot& parent) {
  const Version version = parent.version + 1;
  const std::optional<Record> record = read_record(store_, commit_key(version));
  if (!record) return {};
  const std::shared_ptr<const Commit> commit = remember(*record, version);
  return loaded(*record,
                decode_record(store_, *record, version, [&] { return apply_commit(*record, *commit, parent); }));
}

SnapshotPtr Log::head() {
  if (!exists()) return std::make_shared<const Snapshot>();
  const std::scoped_lock lock(mutex_);
  // Another lake in this place numbers its commits alike. Reading one would give wrong rows, and adding one ruin it.
  if (!has_write_id(store_, head_.key, head_.write_id)) {
    throw StorageError(fmt::format("the lake at {} was deleted or replaced after it was opened", store_.address("")),
                       "open it again");
  }
  for (Loaded next; (next = read_next(*head_.snapshot)).snapshot;) head_ = std::move(next);
  return head_.snapshot;
}

SnapshotPtr Log::snapshot_at(const AsOf& as_of) {
  SnapshotPtr snapshot = head();
  Version version = as_of.version.value_or(snapshot->version);
  if (version > snapshot->version) {
    throw NotFoundError(fmt::format("the lake has no version {}", version),
                        fmt::format("its latest is {}", snapshot->version));
  }
  if (as_of.timestamp) {
    const auto versions = std::views::iota(Version{1}, version + 1);
    const auto is_earlier = [&](Version candidate) { return read_commit(candidate)->time <= *as_of.timestamp; };
    version = static_cast<Version>(std::ranges::partition_point(versions, is_earlier) - versions.begin());
    if (version == 0) throw NotFoundError("the lake had no commit yet at that time", "ask for a later time");
  }
  if (version == snapshot->version) return snapshot;
  if (SnapshotPtr known = cache_.find<Snapshot>(version, 0)) return known;

  snapshot = newest_checkpoint(version).snapshot;
  for (Version next = snapshot ? snapshot->version + 1 : 0; !snapshot || next <= version; ++next) {
    if (snapshot) snapshot = read_next(*snapshot).snapshot;
    if (!snapshot) throw_damaged(store_.address(commit_key(next)), "it is missing");
  }
  constexpr std::size_t bytes_per_relation = 32 << 10;
  cache_.insert(version, 0, snapshot, snapshot->relations.size() * bytes_per_relation);
  return snapshot;
}

Changes Log::changes_since(Version since, const TableVersion& table) {
  Changes changes;
  Version version = table.version;
  while (version > since) {
    const std::shared_ptr<const Commit> commit = read_commit(version);
    const auto step = commit->tables.find(table.id);
    invariant(step != commit->tables.end() && step->second.previous < version, "a table's versions form a chain");
    changes.insert(changes.end(), step->second.changes.rbegin(), step->second.changes.rend());
    version = step->second.previous;
  }
  invariant(version == since, "changes are read from one of the table's own versions");
  std::ranges::reverse(changes);
  return changes;
}

// A retried put can collide with its own first attempt, so "exists" does not yet mean that we lost.
bool Log::is_ours(const Record& record, PutOutcome outcome) {
  try {
    const std::optional<Record> found = read_record(store_, record.key);
    if (!found) {
      throw StorageError(outcome == PutOutcome::exists ? "it exists but cannot be found" : "no reply came", "");
    }
    if (found->write_id != record.write_id) return false;
    store_.confirm(record.key);
    return true;
  } catch (const UnsupportedError&) {
    return false;  // We never write what we cannot read.
  } catch (const LakeletError& error) {
    throw AmbiguousCommitError(
        fmt::format("cannot tell whether {} was written: {}", store_.address(record.key), error.what()),
        "once the storage works again, look whether the change is in the lake before you repeat it",
        fmt::format("{}:{}", record.metadata.at("version").get<Version>(), record.write_id));
  }
}

SnapshotPtr Log::try_append(const Proposal& proposal, const Snapshot& parent, const std::string& write_id,
                            Staging& staging) {
  create();
  const Version version = parent.version + 1;
  Record record{commit_key(version), write_id, encode_commit(proposal, parent)};
  ByteBuffer bytes = start_record(record);
  staging.append_payload(bytes);
  // The writer learns the new snapshot as every reader will, and does so first, while failing is still harmless.
  const auto commit = std::make_shared<const Commit>(decode_commit(record));
  auto snapshot = std::make_shared<const Snapshot>(apply_commit(record, *commit, parent));

  const PutOutcome outcome = store_.put_if_absent(record.key, bytes.view());
  staging.keep_objects(true);
  if (outcome != PutOutcome::created && !is_ours(record, outcome)) {
    staging.keep_objects(false);
    return nullptr;
  }

  cache_.insert(version, 0, commit, 2 * record.payload_offset);
  {
    const std::scoped_lock lock(mutex_);
    if (head_.snapshot->version < version) head_ = {snapshot, record.key, write_id};
  }
  if (version % environment_.tuning.checkpoint_commits == 0) write_checkpoint(*snapshot);
  return snapshot;
}

void Log::write_checkpoint(const Snapshot& snapshot) noexcept {
  try {
    Record record{checkpoint_key(snapshot.version), environment_.new_id(), encode_checkpoint(snapshot)};
    store_.put_if_absent(record.key, start_record(record).view());
  } catch (const std::exception&) {
    return;  // The commit stands. Without this checkpoint, opening reads more of the log until the next one.
  }
}

}  // namespace lakelet

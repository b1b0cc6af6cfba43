#include "connectors/delta/log/log.h"

#include "base/errors.h"
#include "connectors/delta/log/checkpoint_reader.h"

namespace lakelet::delta {
namespace {

/// A LogMark covers this many bytes of a file. That is enough, since a commit opens with its time and its random names.
constexpr std::size_t marked_bytes = 2048;
/// A poll lists this many of the log's files on average, however long the log is.
constexpr std::size_t listed_per_poll = 64;

}  // namespace

std::optional<DeltaCommit> DeltaLog::read_commit(OutsideVersion version) const {
  const std::string key = commit_key(version);
  const std::unique_ptr<ObjectReader> object = folder_->store().open(key);
  if (!object) return std::nullopt;
  const Bytes text = read_whole(*object);
  DeltaCommit commit{{folder_->address()}, {key, text.size(), checksum(ByteView(text).substr(0, marked_bytes))}};
  commit.actions.take_lines(text, folder_->store().address(key));
  return commit;
}

std::optional<LogMark> DeltaLog::mark_of(const std::string& key) const {
  const std::unique_ptr<ObjectReader> object = folder_->store().open(key);
  if (!object) return std::nullopt;
  Bytes start(std::min<std::uint64_t>(object->size_bytes(), marked_bytes), '\0');
  object->read(0, start.size(), start.data());
  return LogMark{key, object->size_bytes(), checksum(start)};
}

bool DeltaLog::still_holds(const DeltaState& state) const {
  return mark_of(state.version_mark.key) == state.version_mark &&
         (state.metadata_mark == state.version_mark || mark_of(state.metadata_mark.key) == state.metadata_mark);
}

std::optional<DeltaState> DeltaLog::replay(const LogListing& listing, OutsideVersion version,
                                           StateDetail detail) const {
  // The commits after `earliest` are all there.
  OutsideVersion earliest = version;
  while (listing.commits.contains(earliest)) --earliest;

  std::optional<DeltaState> state;
  std::exception_ptr damage;
  for (const ListedCheckpoint& checkpoint : listing.checkpoints) {
    if (checkpoint.version > version || checkpoint.version < earliest) continue;
    const std::optional<LogMark> mark = mark_of(checkpoint.keys[0]);
    if (!mark) continue;
    try {
      state = read_checkpoint(*folder_, checkpoint, detail);
      state->metadata_mark = *mark;
      state->version_mark = mark_of(commit_key(checkpoint.version)).value_or(*mark);
      break;
    } catch (const CorruptDataError&) {
      // The checkpoint may be half written. What lies before it gives the same state, if that is still there.
      if (!damage) damage = std::current_exception();
    }
  }
  if (!state && earliest < 0) state = DeltaState{.detail = detail};
  if (!state && damage) std::rethrow_exception(damage);
  if (!state) return std::nullopt;

  while (state->version < version) {
    const std::optional<DeltaCommit> commit = read_commit(state->version + 1);
    if (!commit) return std::nullopt;
    state->advance(*commit);
    if (state->protocol.is_null() || state->metadata.is_null()) {
      throw_damaged(folder_->store().address(commit->mark.key), "it has no protocol or no metadata");
    }
  }
  return still_holds(*state) ? std::move(state) : std::nullopt;
}

std::optional<DeltaState> DeltaLog::state_at(OutsideVersion version, StateDetail detail) const {
  if (version < 0) return std::nullopt;
  return replay(LogListing(folder_->store()), version, detail);
}

LogListing DeltaLog::list_log() {
  LogListing listing(folder_->store());
  polls_until_listing_ = listing.commits.size() / listed_per_poll;
  return listing;
}

void DeltaLog::load(StateDetail detail) {
  // Another tool may trim the log between our listing and our reads, and a listing may miss a file that came during it.
  constexpr int most_attempts = 3;
  latest_.reset();
  for (int attempt = 1;; ++attempt) {
    const LogListing listing = list_log();
    if (listing.latest < 0) return;
    latest_ = replay(listing, listing.latest, detail);
    if (latest_) return;
    if (attempt < most_attempts) continue;
    OutsideVersion missing = listing.latest;
    while (missing > 0 && listing.commits.contains(missing)) --missing;
    throw CorruptDataError(fmt::format("the log of the Delta table at {} has a gap: {} is missing, and no checkpoint "
                                       "takes its place",
                                       folder_->address(), commit_key(missing)),
                           "restore that file from a backup, or wait until the table has been copied");
  }
}

bool DeltaLog::catch_up() {
  // Asking for the next commit cannot tell the end of the log from a gap in it. Only a listing can.
  OutsideVersion listed = -1;
  if (polls_until_listing_ > 0) {
    --polls_until_listing_;
  } else {
    listed = list_log().latest;
  }
  // The marks are checked after reading on, so that no commit can have come from a table that took this one's place.
  const DeltaState before{.metadata_mark = latest_->metadata_mark, .version_mark = latest_->version_mark};
  while (const std::optional<DeltaCommit> commit = read_commit(latest_->version + 1)) latest_->advance(*commit);
  return still_holds(before) && listed <= latest_->version && !folder_->store().open(commit_key(latest_->version + 2));
}

DeltaState* DeltaLog::latest(StateDetail detail) {
  try {
    if (!latest_ || latest_->detail < detail || !catch_up()) load(detail);
  } catch (...) {
    latest_.reset();
    throw;
  }
  return latest_ ? &*latest_ : nullptr;
}

}  // namespace lakelet::delta

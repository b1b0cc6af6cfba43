#include "connectors/delta/commit.h"

#include "lakelet/error.h"

namespace lakelet::delta {

Bytes commit_text(const Environment& environment, const DeltaState& next, const WriteStamp& stamp, bool replaces,
                  const FileList& removed, const NewFiles& files) {
  const std::int64_t now = now_milliseconds(environment);
  Bytes text;
  const auto add = [&](const Json& action) { text += action.dump() + "\n"; };
  add({{"commitInfo",
        {{"timestamp", now},
         {"operation", replaces ? "WRITE" : "MERGE"},
         {"operationParameters", replaces ? Json{{"mode", "Overwrite"}} : Json::object()},
         {"engineInfo", "Lakelet"},
         {"txnId", format_uuid(from_hex(environment.new_id()))}}}});
  if (!next.protocol.is_null()) add({{"protocol", next.protocol}});
  add({{"metaData", next.metadata}});
  add({{"txn", {{"appId", stamp.app_id}, {"version", stamp.version}, {"lastUpdated", now}}}});
  for (const FilePtr& file : removed) {
    FileAction tombstone = *file;
    tombstone.milliseconds = now;
    tombstone.changes_data = true;
    add(tombstone.to_remove());
  }
  for (const FilePtr& file : files.data_files()) add(file->to_add());
  for (const FilePtr& file : files.change_files()) add(file->to_change_file());
  return text;
}

bool put_commit(ObjectStore& store, OutsideVersion version, const Bytes& text, NewFiles& files) {
  const std::string key = commit_key(version);
  const auto unknown_outcome = [&](const char* cause) {
    return StorageError(fmt::format("{} may or may not have been written: {}", store.address(key), cause),
                        "refresh again; the table's contract says which, so no row is lost or repeated");
  };
  constexpr int most_attempts = 5;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const PutOutcome outcome = store.put_if_absent(key, text);
    files.are_kept = true;
    if (outcome == PutOutcome::created) return true;
    // A retried request can collide with its own first attempt, so "exists" does not yet mean that we lost.
    try {
      const std::unique_ptr<ObjectReader> found = store.open(key);
      if (!found) continue;
      files.are_kept = found->size_bytes() == text.size() && read_whole(*found) == text;
      if (files.are_kept) store.confirm(key);
      return files.are_kept;
    } catch (const LakeletError& error) {
      throw unknown_outcome(error.what());
    }
  }
  throw unknown_outcome("the store gave no answer");
}

}  // namespace lakelet::delta

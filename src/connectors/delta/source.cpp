// Changes come from the change data feed, else from the files that were added and removed, else from a snapshot.
//
// State: the latest metadata, and the list of files at the end of the last batch, from which the next one starts.
// Cost:  a poll reads the commits since. A new process also reads a checkpoint's metadata, and its list of files only
//        if there is a change.
#include "connectors/delta/source.h"

#include "columnar/duckdb_errors.h"
#include "connectors/delta/changes.h"
#include "connectors/delta/deletion_vector.h"
#include "connectors/delta/facts.h"
#include "connectors/delta/log/log.h"
#include "query/results/rows.h"

namespace lakelet::delta {
namespace {

class DeltaSource final : public VersionedSource {
 public:
  explicit DeltaSource(FolderPtr folder) : folder_(std::move(folder)), log_(folder_) {}

  std::string table_id() override {
    return with_lakelet_errors([&] { return *(reported_id_ = latest().id()); });
  }

  SourceBatch changes(std::optional<OutsideVersion> since) override {
    try {
      return with_lakelet_errors([&] { return read_batch(since); });
    } catch (...) {
      position_.reset();
      throw;
    }
  }

  std::optional<ConnectorSettings> settings() const override { return settings_of(*folder_); }
  void use_storage_options(const StorageOptions& options) override { folder_->use_storage_options(options); }

 private:
  const DeltaState& latest() {
    if (const DeltaState* state = log_.latest(StateDetail::metadata)) return *state;
    throw MissingSourceAsset(fmt::format("there is no Delta table at {}", folder_->address()),
                             "give the folder that holds _delta_log, or wait until the table is written");
  }

  [[noreturn]] void throw_replaced() const {
    throw ConflictError(
        fmt::format("the Delta table at {} was created again, or its log trimmed, while it was being read",
                    folder_->address()),
        "refresh again; or ask for its table_id, and then for its changes");
  }

  SourceBatch read_batch(std::optional<OutsideVersion> since) {
    const DeltaState& end = latest();
    if (reported_id_ && *reported_id_ != end.id()) throw_replaced();
    const DeltaSchema schema(end, folder_->address());
    SourceBatch batch{.start = since, .end = end.version};
    batch.schema = columns_of(schema.fields());
    describe(batch, end.is_enabled("delta.enableChangeDataFeed"));
    if (since && *since >= end.version) return batch;

    if (position_ && !log_.still_holds(*position_)) position_.reset();
    batch.fallback = since ? follow(batch, end, schema) : "it is read for the first time";
    if (batch.fallback) take_snapshot(batch, schema);
    if (position_->id() != end.id() || !log_.still_holds(end)) throw_replaced();
    return batch;
  }

  static void describe(SourceBatch& batch, bool uses_feed) {
    batch.kind = uses_feed ? BatchKind::change_feed : BatchKind::snapshot_diff;
    batch.trusted = uses_feed ? "the table's change data feed" : "the files that the table's log adds and removes";
  }

  /// Moves `position_` to that version. Returns false if the log no longer reaches back to it.
  bool move_to(OutsideVersion version) {
    if (!position_ || position_->version != version) position_ = log_.state_at(version, StateDetail::files);
    return position_.has_value();
  }

  std::optional<DeltaSchema> schema_at_position() const {
    try {
      return DeltaSchema(*position_, folder_->address());
    } catch (const UnsupportedError&) {
      return std::nullopt;
    }
  }

  /// Fills in the changes, or else says why they are not known.
  std::optional<std::string> follow(SourceBatch& batch, const DeltaState& end, const DeltaSchema& schema) {
    std::string trimmed = fmt::format("its log was trimmed after version {} was read", *batch.start);
    if (!move_to(*batch.start)) return trimmed;
    CommitRange commits;
    std::optional<DeltaSchema> before = schema_at_position();
    while (position_->version < end.version) {
      const std::optional<DeltaCommit> commit = log_.read_commit(position_->version + 1);
      if (!commit) return trimmed;
      commits.add(*position_, commit->actions);
      position_->advance(*commit);
      if (commit->actions.metadata.is_null() && commit->actions.protocol.is_null()) continue;
      std::optional<DeltaSchema> after = schema_at_position();
      if (!before || !after || !after->continues(*before)) {
        return fmt::format("its schema was overwritten at version {}", position_->version);
      }
      before = std::move(after);
    }

    bool lost_change_files = false;
    for (ChangeFiles& change : commits.read_alternatives()) {
      if (!are_stored(change.inserts) || !are_stored(change.deletes)) {
        lost_change_files = true;
        continue;
      }
      if (change.uses_change_files || lost_change_files) describe(batch, change.uses_change_files);
      batch.facts = facts_of(*folder_, schema, change.covering);
      if (!change.inserts.empty()) batch.inserts = lazy_rows(folder_, schema, std::move(change.inserts));
      if (!change.deletes.empty()) batch.deletes = lazy_rows(folder_, schema, std::move(change.deletes));
      return std::nullopt;
    }
    return fmt::format("files that held its changes after version {} were vacuumed", *batch.start);
  }

  std::vector<std::string> keys_of(const FilePart& part) const {
    std::vector<std::string> keys{folder_->key_of(part.file->path)};
    for (const FilePtr& file : {part.file, part.except}) {
      if (auto key = file ? deletion_vector_key(*folder_, *file) : std::nullopt) keys.push_back(std::move(*key));
    }
    return keys;
  }

  bool are_stored(const FileParts& parts) const {
    return std::ranges::all_of(parts, [&](const FilePart& part) {
      return std::ranges::all_of(keys_of(part), [&](const auto& key) { return folder_->store().open(key) != nullptr; });
    });
  }

  void take_snapshot(SourceBatch& batch, const DeltaSchema& schema) {
    if (!move_to(batch.end)) throw_replaced();
    const FileList files = position_->file_list();
    FileParts parts = live_rows_of(files);
    // A missing file is better reported now than after all those before it have been loaded.
    for (const FilePart& part : parts) {
      for (const std::string& key : keys_of(part)) folder_->open(key);
    }
    batch.kind = BatchKind::snapshot_diff;
    batch.trusted = fmt::format("the table's files at version {}", batch.end);
    batch.snapshot_facts = facts_of(*folder_, schema, files);
    batch.snapshot = lazy_rows(folder_, schema, std::move(parts));
  }

  FolderPtr folder_;
  DeltaLog log_;
  std::optional<std::string> reported_id_;
  std::optional<DeltaState> position_;
};

}  // namespace

std::shared_ptr<VersionedSource> make_source(FolderPtr folder) {
  return std::make_shared<DeltaSource>(std::move(folder));
}

}  // namespace lakelet::delta

// One write is one commit: its files, a `txn` action, and the metadata with the new contract. Creating the next file of
// the log publishes them together, and only one writer can.
#include "connectors/delta/sink.h"

#include <filesystem>

#include "columnar/duckdb_errors.h"
#include "connectors/delta/commit.h"
#include "connectors/delta/log/checkpoint_writer.h"
#include "connectors/delta/log/writer_protocol.h"
#include "connectors/delta/rewrite.h"
#include "connectors/delta/source.h"
#include "connectors/delta/stamp.h"

namespace lakelet::delta {
namespace {

constexpr int most_attempts = 5;

/// Which sink wrote the table last, and whether this one may go on from there.
struct Ownership {
  std::optional<WriteStamp> stamp;
  /// Why this sink may not build on it, to complete "the Delta table ...".
  std::optional<std::string> obstacle;
};

class DeltaSink final : public Sink {
 public:
  DeltaSink(FolderPtr folder, const StoredSinkOptions& options)
      : Sink(options.name.value_or(std::filesystem::path(folder->address()).filename()),
             {options.app_id, folder->address(), options.reproducible}),
        folder_(std::move(folder)),
        takes_over_(options.take_over),
        log_(folder_) {}

  bool keeps_retired() const override { return true; }
  std::shared_ptr<VersionedSource> source() override { return make_source(folder_); }
  void use_storage_options(const StorageOptions& options) override { folder_->use_storage_options(options); }
  std::optional<ConnectorSettings> settings() const override {
    ConnectorSettings settings = settings_of(*folder_);
    if (takes_over_) settings.values["take_over"] = "true";
    return settings;
  }

  std::optional<Contract> contract(std::optional<OutsideVersion> version) override {
    return with_lakelet_errors([&]() -> std::optional<Contract> {
      const DeltaState* state = log_.latest(StateDetail::metadata);
      if (version) return contract_at(*version, state);
      if (state == nullptr) return std::nullopt;
      // A table that was altered holds nothing to build on. The next write is refused, or takes it over.
      const Ownership held = ownership_of(*state);
      if (held.obstacle && (takes_over_ || (held.stamp && held.stamp->app_id == app_id()))) return std::nullopt;
      return contract_of(*state);
    });
  }

  std::optional<SinkWrite> write(const SinkChange& change) override {
    return with_lakelet_errors([&] {
      // Another tool's OPTIMIZE or VACUUM may take our version and leave the contract as it was.
      for (int attempt = 0; attempt < most_attempts; ++attempt) {
        if (std::optional<SinkWrite> done = try_write(change)) return done;
      }
      throw ConcurrentWriteError(fmt::format("other writers kept committing to the Delta table at {}", location()),
                                 "refresh again");
    });
  }

 private:
  std::optional<Contract> contract_of(const DeltaState& state) const {
    const std::optional<WriteStamp> stamp = WriteStamp::of(state, location());
    return stamp ? std::optional(stamp->contract) : std::nullopt;
  }

  std::optional<Contract> contract_at(OutsideVersion version, const DeltaState* latest) const {
    if (latest != nullptr && version <= latest->version) {
      if (const auto state = log_.state_at(version, StateDetail::metadata)) return contract_of(*state);
    }
    throw InvalidInputError(fmt::format("the log of the Delta table at {} has no version {}", location(), version),
                            latest == nullptr
                                ? "write to the sink first"
                                : fmt::format("the latest is {}; old ones may be trimmed", latest->version));
  }

  Ownership ownership_of(const DeltaState& state) {
    if (state.version < 0) return {};
    if (ownership_version_ == state.version_mark) return ownership_;
    Ownership found{WriteStamp::of(state, location()), std::nullopt};
    if (!found.stamp) {
      found.obstacle = "was written by something else";
    } else if (found.stamp->app_id != app_id()) {
      found.obstacle = fmt::format("was written by {}, and this sink is {}", found.stamp->app_id, app_id());
    } else {
      found.obstacle = find_alteration(folder_, state, *found.stamp);
    }
    ownership_version_ = state.version_mark;
    return ownership_ = found;
  }

  /// Checks that this sink may write the change. Gives the stamp to build on, or none for a new or taken-over table.
  std::optional<WriteStamp> check_expected(const DeltaState& state, const SinkChange& change) {
    const Ownership held = ownership_of(state);
    if (held.obstacle && !takes_over_) {
      throw InvalidInputError(fmt::format("the Delta table at {} {}", location(), *held.obstacle),
                              "give the sink another folder, or set take_over to replace all that the table holds");
    }
    std::optional<WriteStamp> stamp = held.obstacle ? std::nullopt : held.stamp;
    if (stamp ? stamp->contract != change.expected : change.expected.has_value()) {
      throw ConcurrentWriteError(
          fmt::format("the Delta table at {} no longer holds the state that this change starts from", location()),
          "refresh again; it skips what another writer wrote, or catches up");
    }
    if (state.version >= 0) check_writable(state, location());
    return stamp;
  }

  /// The protocol and the metadata after the write, but for the stamp.
  DeltaState describe_table(const DeltaState& state, const SinkColumns& columns) const {
    const Environment& environment = folder_->environment();
    DeltaState next{.protocol = protocol_for(state, columns.has_timestamp_ntz()), .metadata = state.metadata};
    if (state.version < 0) {
      next.metadata = {{"id", format_uuid(from_hex(environment.new_id()))},
                       {"createdTime", now_milliseconds(environment)}};
    }
    Json properties{{"delta.enableChangeDataFeed", "true"}};
    for (const auto& [name, value] : member_of(state.metadata, "configuration").items()) {
      if (!restricts_writers(name, value)) properties.emplace(name, value);
    }
    next.metadata.update({{"format", {{"provider", "parquet"}, {"options", Json::object()}}},
                          {"schemaString", columns.schema_text()},
                          {"partitionColumns", Json::array()},
                          {"configuration", std::move(properties)}});
    return next;
  }

  /// Tries once to commit the change. Gives none if another commit came first.
  std::optional<SinkWrite> try_write(const SinkChange& change) {
    const DeltaState no_table;
    const DeltaState* latest = log_.latest(StateDetail::everything);
    const DeltaState& state = latest != nullptr ? *latest : no_table;
    const std::optional<WriteStamp> held = check_expected(state, change);
    const bool replaces = change.replace || !held;

    const auto connection = folder_->connect();
    const SinkColumns columns(*connection->context, change.columns);
    DeltaState next = describe_table(state, columns);
    WriteStamp stamp{change.contract, app_id(), state.version + 1, 0, schema_checksum(next, location())};
    if (held && held->columns_checksum == stamp.columns_checksum) {
      // The table's own schema is kept, since it may have gained comments.
      next.metadata["schemaString"] = state.metadata.at("schemaString");
    } else if (!replaces) {
      throw InvalidInputError(fmt::format("the change's columns are not those of the Delta table at {}", location()),
                              "set replace in a change that brings new columns");
    }

    NewFiles files(*folder_, *connection->context, columns.fields);
    TableRewrite rewrite(folder_, *connection->context, columns, files);
    if (replaces) {
      // A change that starts from nothing inserts all the rows.
      rewrite.replace(state.file_list(), change.replace || change.deleted != 0 ? change.table : change.inserts);
    } else {
      rewrite.change(state, change.inserts, change.deletes);
    }
    stamp.rows_checksum = (replaces ? 0 : held->rows_checksum) + rewrite.inserted.sum - rewrite.deleted.sum;
    stamp.put_in(next.metadata);
    if (next.protocol == state.protocol) next.protocol = nullptr;

    const Bytes text = commit_text(folder_->environment(), next, stamp, replaces, rewrite.removed, files);
    // While we wrote, the log may have gone on and been trimmed, or the table been replaced. Either frees our version.
    const LogMark previous = state.version_mark;
    latest = log_.latest(StateDetail::everything);
    if ((latest != nullptr ? latest->version_mark : LogMark()) != previous) return std::nullopt;
    if (!put_commit(folder_->store(), stamp.version, text, files)) return std::nullopt;
    checkpoint();
    return SinkWrite{name(), replaces ? SinkAction::overwrite : SinkAction::change, rewrite.inserted.rows,
                     rewrite.deleted.rows};
  }

  void checkpoint() {
    try {
      with_lakelet_errors([&] {
        DeltaState* state = log_.latest(StateDetail::everything);
        if (state == nullptr) return;
        check_writable(*state, location());
        checkpoint_if_due(*folder_, *state);
      });
    } catch (const LakeletError&) {
      return;  // The commit stands, and the next one tries again.
    }
  }

  FolderPtr folder_;
  bool takes_over_;
  DeltaLog log_;
  /// The version that `ownership_` is about.
  std::optional<LogMark> ownership_version_;
  Ownership ownership_;
};

}  // namespace

std::shared_ptr<Sink> make_sink(FolderPtr folder, const StoredSinkOptions& options) {
  return std::make_shared<DeltaSink>(std::move(folder), options);
}

}  // namespace lakelet::delta

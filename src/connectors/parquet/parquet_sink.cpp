// A sink that is one Parquet file, and the source that reads it back.
#include <filesystem>

#include "base/environment.h"
#include "columnar/duckdb_errors.h"
#include "connectors/parquet/sink_file.h"
#include "connectors/parquet/sink_place.h"
#include "lakelet/built_in_connectors.h"

namespace lakelet {
namespace {

/// Starts DuckDB only when the file is first used.
class SinkFileAccess {
 public:
  explicit SinkFileAccess(std::shared_ptr<SinkPlace> where) : place(std::move(where)), path(place->address()) {}

  const std::shared_ptr<BareConnection>& connection() {
    if (!connection_) connection_ = with_lakelet_errors([] { return std::make_shared<BareConnection>(); });
    return connection_;
  }

  SinkFile read() { return read(place->open()); }
  SinkFile read(std::shared_ptr<const ObjectReader> file) {
    return with_lakelet_errors([&] { return SinkFile(connection(), std::move(file)); }, {"", path});
  }

  std::shared_ptr<SinkPlace> place;
  std::string path;

 private:
  std::shared_ptr<BareConnection> connection_;
};

class SinkFileSource final : public VersionedSource {
 public:
  explicit SinkFileSource(std::shared_ptr<SinkPlace> place) : file_(std::move(place)) {}

  std::string table_id() override { return read().note()->table_id; }
  void use_storage_options(const StorageOptions& options) override { file_.place->use_storage_options(options); }
  std::optional<ConnectorSettings> settings() const override {
    return ConnectorSettings{"parquet", {{"path", file_.path}}};
  }

  SourceBatch changes(std::optional<OutsideVersion> since) override {
    const SinkFile file = read();
    SourceBatch batch{.start = since, .end = file.note()->version, .kind = BatchKind::snapshot_diff};
    if (since && *since >= batch.end) return batch;
    batch.snapshot = [file] { return file.rows(); };
    batch.fallback = since ? "a Parquet file keeps no history" : "first read";
    return batch;
  }

 private:
  SinkFile read() {
    SinkFile file = file_.read();
    if (!file.exists()) {
      throw MissingSourceAsset(fmt::format("{} has not been written yet", file_.path), "refresh its sink first");
    }
    if (file.note()) return file;
    throw InvalidInputError(fmt::format("{} was not written by a sink", file_.path), "read it as a file source");
  }

  SinkFileAccess file_;
};

class ParquetSink final : public Sink {
 public:
  ParquetSink(const std::shared_ptr<SinkPlace>& place, const StoredSinkOptions& options)
      : Sink(options.name.value_or(std::filesystem::path(place->address()).filename()),
             {options.app_id, place->address(), options.reproducible}),
        file_(place),
        take_over_(options.take_over) {}

  std::optional<SinkWrite> write(const SinkChange& change) override {
    const std::unique_ptr<SinkPlace::Replacement> replacement = file_.place->replace();
    const SinkFile current = file_.read(replacement->current());
    const std::optional<SinkFileNote>& held = current.note();
    check_owner(current, change.contract.app_id);
    if ((held ? std::optional(held->contract) : std::nullopt) != change.expected) throw_overtaken();
    const SinkFileNote note = held ? SinkFileNote{change.contract, held->table_id, held->version + 1}
                                   : SinkFileNote{change.contract, Environment::system().new_id()};
    with_lakelet_errors([&] { write_sink_file(file_.connection()->context(), replacement->path(), change, note); },
                        {"", file_.path});
    const PutOutcome outcome = replacement->commit();
    // A try whose reply was lost may have written it.
    if (outcome == PutOutcome::created || contract(std::nullopt) == change.contract) return std::nullopt;
    if (outcome == PutOutcome::exists) throw_overtaken();
    throw StorageError(fmt::format("cannot write {}: the store gave no answer", file_.path),
                       "refresh again, which skips it if it was written after all");
  }

  std::optional<Contract> contract(std::optional<OutsideVersion> version) override {
    if (version) return Sink::contract(version);
    const SinkFile file = file_.read();
    return file.note() ? std::optional(file.note()->contract) : std::nullopt;
  }

  std::shared_ptr<VersionedSource> source() override { return std::make_shared<SinkFileSource>(file_.place); }
  void use_storage_options(const StorageOptions& options) override { file_.place->use_storage_options(options); }

  std::optional<ConnectorSettings> settings() const override {
    ConnectorSettings settings{"parquet", {{"path", file_.path}}};
    if (take_over_) settings.values["take_over"] = "true";
    return settings;
  }

 private:
  [[noreturn]] void throw_overtaken() const {
    throw ConcurrentWriteError(fmt::format("another writer has changed {}", file_.path),
                               "refresh again, which skips or catches up");
  }

  void check_owner(const SinkFile& file, const std::string& writer) const {
    if (take_over_ || !file.exists() || (file.note() && file.note()->contract.app_id == writer)) return;
    const std::string owner = file.note() ? file.note()->contract.app_id : "something else";
    throw InvalidInputError(fmt::format("{} was written by {}, not by {}", file_.path, owner, writer),
                            "choose another path, or set take_over to replace it");
  }

  SinkFileAccess file_;
  bool take_over_;
};

}  // namespace

std::shared_ptr<Sink> parquet_sink(const std::string& path, const StoredSinkOptions& options) {
  return std::make_shared<ParquetSink>(SinkPlace::at(path), options);
}

}  // namespace lakelet

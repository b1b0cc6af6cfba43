// A sink that is one Parquet file, and the source that reads it back.
#include <filesystem>

#include "base/environment.h"
#include "columnar/duckdb_errors.h"
#include "connectors/parquet/sink_file.h"
#include "lakelet/built_in_connectors.h"
#include "store/storage.h"

namespace lakelet {
namespace {

/// Where a sink's file is, and the DuckDB instance that reads it, which starts only when the file is first used.
class SinkFileAccess {
 public:
  SinkFileAccess(std::shared_ptr<Storage> where, std::string file)
      : storage(std::move(where)), path(std::move(file)), address(storage->address_of(path)) {}

  const std::shared_ptr<BareConnection>& connection() {
    if (!connection_) connection_ = with_lakelet_errors([] { return std::make_shared<BareConnection>(); });
    return connection_;
  }

  SinkFile read() { return read(storage->open(path)); }
  SinkFile read(std::shared_ptr<const ObjectReader> file) {
    return with_lakelet_errors([&] { return SinkFile(connection(), std::move(file)); }, {"", address});
  }

  std::shared_ptr<Storage> storage;
  std::string path;
  std::string address;

 private:
  std::shared_ptr<BareConnection> connection_;
};

class SinkFileSource final : public VersionedSource {
 public:
  explicit SinkFileSource(SinkFileAccess file) : file_(std::move(file)) {}

  std::string table_id() override { return read().note()->table_id; }
  void use_storage_options(const StorageOptions& options) override { file_.storage->use_options(options); }
  std::optional<ConnectorSettings> settings() const override {
    return ConnectorSettings{"parquet", {{"path", file_.address}}};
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
      throw MissingSourceAsset(fmt::format("{} has not been written yet", file_.address), "refresh its sink first");
    }
    if (file.note()) return file;
    throw InvalidInputError(fmt::format("{} was not written by a sink", file_.address), "read it as a file source");
  }

  SinkFileAccess file_;
};

class ParquetSink final : public Sink {
 public:
  ParquetSink(const SinkFileAccess& file, const StoredSinkOptions& options)
      : Sink(options.name.value_or(std::filesystem::path(file.address).filename()),
             {options.app_id, file.address, options.reproducible}),
        file_(file),
        take_over_(options.take_over) {}

  std::optional<SinkWrite> write(const SinkChange& change) override {
    const std::unique_ptr<FileReplacement> replacement = file_.storage->replace(file_.path);
    const SinkFile current = file_.read(replacement->current());
    const std::optional<SinkFileNote>& held = current.note();
    check_owner(current, change.contract.app_id);
    if ((held ? std::optional(held->contract) : std::nullopt) != change.expected) throw_overtaken();
    const SinkFileNote note = held ? SinkFileNote{change.contract, held->table_id, held->version + 1}
                                   : SinkFileNote{change.contract, Environment::system().new_id()};
    with_lakelet_errors([&] { write_sink_file(file_.connection()->context(), replacement->path(), change, note); },
                        {"", file_.address});
    const PutOutcome outcome = replacement->commit();
    // An attempt whose reply was lost may have written the file.
    if (outcome == PutOutcome::created || contract(std::nullopt) == change.contract) return std::nullopt;
    if (outcome == PutOutcome::exists) throw_overtaken();
    throw StorageError(fmt::format("cannot write {}: the store gave no answer", file_.address),
                       "refresh again, which skips it if it was written after all");
  }

  std::optional<Contract> contract(std::optional<OutsideVersion> version) override {
    if (version) return Sink::contract(version);
    const SinkFile file = file_.read();
    return file.note() ? std::optional(file.note()->contract) : std::nullopt;
  }

  std::shared_ptr<VersionedSource> source() override {
    return std::make_shared<SinkFileSource>(SinkFileAccess(file_.storage, file_.path));
  }
  void use_storage_options(const StorageOptions& options) override { file_.storage->use_options(options); }

  std::optional<ConnectorSettings> settings() const override {
    ConnectorSettings settings{"parquet", {{"path", file_.address}}};
    if (take_over_) settings.values["take_over"] = "true";
    return settings;
  }

 private:
  [[noreturn]] void throw_overtaken() const {
    throw ConcurrentWriteError(fmt::format("another writer has changed {}", file_.address),
                               "refresh again, which skips or catches up");
  }

  void check_owner(const SinkFile& file, const std::string& writer) const {
    if (take_over_ || !file.exists() || (file.note() && file.note()->contract.app_id == writer)) return;
    const std::string owner = file.note() ? file.note()->contract.app_id : "something else";
    throw InvalidInputError(fmt::format("{} was written by {}, not by {}", file_.address, owner, writer),
                            "choose another path, or set take_over to replace it");
  }

  SinkFileAccess file_;
  bool take_over_;
};

}  // namespace

std::shared_ptr<Sink> parquet_sink(const std::string& path, const StoredSinkOptions& options) {
  const std::shared_ptr<Storage> storage = Storage::of(path, {}, DiskCache::off);
  const std::optional<std::string> file = storage->path_to_replace(path);
  if (file) return std::make_shared<ParquetSink>(SinkFileAccess(storage, *file), options);
  throw InvalidInputError(fmt::format("a Parquet sink is one file, and {:?} is a folder", path),
                          "give a file's path, such as out/revenue.parquet");
}

}  // namespace lakelet

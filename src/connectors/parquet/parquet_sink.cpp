// A sink that is one Parquet file, and the source that reads it back.
#include "base/environment.h"
#include "columnar/duckdb_errors.h"
#include "connectors/parquet/sink_file.h"
#include "lakelet/built_in_connectors.h"

namespace lakelet {
namespace {

/// Starts DuckDB only when the file is first used.
class SinkPlace {
 public:
  explicit SinkPlace(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }

  const std::shared_ptr<BareConnection>& connection() {
    if (!connection_) connection_ = with_lakelet_errors([] { return std::make_shared<BareConnection>(); });
    return connection_;
  }

  SinkFile read() {
    return with_lakelet_errors([&] { return SinkFile(connection(), path_); }, {"", path_});
  }

 private:
  std::string path_;
  std::shared_ptr<BareConnection> connection_;
};

class SinkFileSource final : public VersionedSource {
 public:
  explicit SinkFileSource(std::string path) : place_(std::move(path)) {}

  std::string table_id() override { return read().note()->table_id; }
  std::optional<ConnectorSettings> settings() const override {
    return ConnectorSettings{"parquet", {{"path", place_.path()}}};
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
    SinkFile file = place_.read();
    if (!file.exists()) {
      throw MissingSourceAsset(fmt::format("{} has not been written yet", place_.path()), "refresh its sink first");
    }
    if (file.note()) return file;
    throw InvalidInputError(fmt::format("{} was not written by a sink", place_.path()), "read it as a file source");
  }

  SinkPlace place_;
};

class ParquetSink final : public Sink {
 public:
  ParquetSink(const std::filesystem::path& path, const StoredSinkOptions& options)
      : Sink(options.name.value_or(path.filename()), {options.app_id, path.string(), options.reproducible}),
        place_(path),
        take_over_(options.take_over) {}

  std::optional<SinkWrite> write(const SinkChange& change) override {
    FileReplacement replacement(place_.path());
    const SinkFile current = place_.read();
    const std::optional<SinkFileNote>& held = current.note();
    check_owner(current, change.contract.app_id);
    if ((held ? std::optional(held->contract) : std::nullopt) != change.expected) {
      throw ConcurrentWriteError(fmt::format("another writer has changed {}", place_.path()),
                                 "refresh again, which skips or catches up");
    }
    const SinkFileNote note = held ? SinkFileNote{change.contract, held->table_id, held->version + 1}
                                   : SinkFileNote{change.contract, Environment::system().new_id()};
    with_lakelet_errors([&] { write_sink_file(place_.connection()->context(), replacement.path(), change, note); },
                        {"", place_.path()});
    replacement.commit();
    return std::nullopt;
  }

  std::optional<Contract> contract(std::optional<OutsideVersion> version) override {
    if (version) return Sink::contract(version);
    const SinkFile file = place_.read();
    return file.note() ? std::optional(file.note()->contract) : std::nullopt;
  }

  std::shared_ptr<VersionedSource> source() override { return std::make_shared<SinkFileSource>(place_.path()); }

  std::optional<ConnectorSettings> settings() const override {
    ConnectorSettings settings{"parquet", {{"path", place_.path()}}};
    if (take_over_) settings.values["take_over"] = "true";
    return settings;
  }

 private:
  void check_owner(const SinkFile& file, const std::string& writer) const {
    if (take_over_ || !file.exists() || (file.note() && file.note()->contract.app_id == writer)) return;
    const std::string owner = file.note() ? file.note()->contract.app_id : "something else";
    throw InvalidInputError(fmt::format("{} was written by {}, not by {}", place_.path(), owner, writer),
                            "choose another path, or set take_over to replace it");
  }

  SinkPlace place_;
  bool take_over_;
};

}  // namespace

std::shared_ptr<Sink> parquet_sink(const std::string& path, const StoredSinkOptions& options) {
  if (path.find("://") != std::string::npos) {
    throw UnsupportedError("a Parquet sink is a local file, and cannot be at a URI",
                           "give a path, or use a Delta sink");
  }
  // Through any link, since a rename would replace the link itself.
  std::error_code failure;
  const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, failure), failure);
  if (failure) throw StorageError(fmt::format("cannot reach {}: {}", path, failure.message()), "check the path");
  if (!resolved.has_filename() || std::filesystem::is_directory(resolved, failure)) {
    throw InvalidInputError(fmt::format("a Parquet sink is one file, and {:?} is a folder", path),
                            "give a file's path, such as out/revenue.parquet");
  }
  return std::make_shared<ParquetSink>(resolved, options);
}

}  // namespace lakelet

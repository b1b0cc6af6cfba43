// A Delta table in a scratch folder, behind a store that counts its requests and can fail any of them.
#pragma once

#include "columnar/arrow/arrow_reader.h"
#include "columnar/arrow/arrow_writer.h"
#include "connectors/delta/sink.h"
#include "connectors/delta/source.h"
#include "scratch_folder.h"
#include "store/counting_store.h"
#include "store/faulty_store.h"

namespace lakelet::delta {

/// Calls `before` ahead of each request.
class WatchedStore final : public ObjectStore {
 public:
  explicit WatchedStore(std::shared_ptr<ObjectStore> store) : store_(std::move(store)) {}

  std::function<void(const std::string& key)> before = [](const std::string& /*key*/) {};

  std::unique_ptr<ObjectReader> open(const std::string& key) override { return at(key).open(key); }
  std::unique_ptr<ObjectWriter> put(const std::string& key) override { return at(key).put(key); }
  PutOutcome put_if_absent(const std::string& key, ByteView bytes) override {
    return at(key).put_if_absent(key, bytes);
  }
  void confirm(const std::string& key) override { at(key).confirm(key); }
  void replace(const std::string& key, ByteView bytes) override { at(key).replace(key, bytes); }
  std::vector<ListedObject> list(const std::string& folder) override { return at(folder).list(folder); }
  void remove(const std::string& key) override { at(key).remove(key); }
  std::string address(const std::string& key) const override { return store_->address(key); }

 private:
  ObjectStore& at(const std::string& key) {
    before(key);
    return *store_;
  }

  std::shared_ptr<ObjectStore> store_;
};

/// Its columns are `id BIGINT, note VARCHAR`. Several can share a folder, as separate processes would.
class ScratchTable {
 public:
  explicit ScratchTable(const std::filesystem::path& path, std::string_view tuning = "") {
    Environment environment = Environment::system();
    environment.tuning = Tuning::parse(tuning);
    faulty = std::make_shared<FaultyStore>(path, environment);
    watched = std::make_shared<WatchedStore>(faulty);
    counting = std::make_shared<CountingStore>(watched);
    folder = std::make_shared<DeltaFolder>(counting, environment);
    sink = make_sink(folder, {.name = "scratch"});
  }

  static Contract contract(OutsideVersion state) { return {.epoch = {{{"input", state}}}}; }

  /// Goes from the state before `state` to it. Both lists are SQL for ids; each id's note follows from it.
  void write(OutsideVersion state, const std::string& inserts, const std::string& deletes = "[]") const {
    sink->write({.columns = {{"id", "BIGINT"}, {"note", "VARCHAR"}},
                 .inserts = rows(inserts),
                 .deletes = rows(deletes),
                 .table = rows(inserts),
                 .replace = state == 0,
                 .contract = contract(state),
                 .expected = state == 0 ? std::nullopt : std::optional(contract(state - 1))});
  }

  std::multiset<std::int64_t> ids(const LazyRows& lazy) const {
    const auto connection = folder->connect();
    std::multiset<std::int64_t> ids;
    ArrowReader reader(*connection->context, lazy());
    while (DataChunk* chunk = reader.next()) {
      const auto* values = flat_values<std::int64_t>(chunk->data[0], chunk->size());
      ids.insert(values, values + chunk->size());
    }
    return ids;
  }
  std::multiset<std::int64_t> ids() const { return ids(make_source(folder)->changes({}).snapshot); }

  /// The bytes that it reads and writes.
  std::uint64_t cost_of(const std::function<void()>& work) const {
    const StoreCounts before = counting->counts();
    work();
    const StoreCounts after = counting->counts();
    return after.bytes_read - before.bytes_read + after.bytes_written - before.bytes_written;
  }

  std::shared_ptr<FaultyStore> faulty;
  std::shared_ptr<WatchedStore> watched;
  std::shared_ptr<CountingStore> counting;
  FolderPtr folder;
  std::shared_ptr<Sink> sink;

 private:
  class QueryRows final : public ChunkStream {
   public:
    QueryRows(DeltaFolder& folder, const std::string& sql)
        : connection_(folder.connect()), result_(connection_->Query(sql)) {}

    duckdb::ClientContext& context() override { return *connection_->context; }
    DataChunk* next() override { return (chunk_ = result_->Fetch()).get(); }

   private:
    std::unique_ptr<duckdb::Connection> connection_;
    duckdb::unique_ptr<duckdb::QueryResult> result_;
    duckdb::unique_ptr<DataChunk> chunk_;
  };

  LazyRows rows(const std::string& list) const {
    return [this, list] {
      const std::string sql = fmt::format("SELECT id, md5(id::VARCHAR) FROM unnest(({})::BIGINT[]) t(id)", list);
      const Fields fields{{1, "id", LogicalType::BIGINT}, {2, "note", LogicalType::VARCHAR}};
      return write_arrow(std::make_unique<QueryRows>(*folder, sql), fields, ArrowTypes::plain, chunk_rows);
    };
  }
};

}  // namespace lakelet::delta

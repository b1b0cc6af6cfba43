#include "api/rows.h"

namespace lakelet {
namespace {

class BufferedStream final : public ChunkStream {
 public:
  BufferedStream(DatabasePtr database, std::shared_ptr<duckdb::ColumnDataCollection> rows)
      : session_(std::move(database), std::make_shared<const Snapshot>()), rows_(std::move(rows)) {
    rows_->InitializeScan(position_);
    rows_->InitializeScanChunk(position_, chunk_);
  }

  duckdb::ClientContext& context() override { return session_.user_connection().context(); }
  DataChunk* next() override {
    session_.workspace().cancellation.check();
    return rows_->Scan(position_, chunk_) ? &chunk_ : nullptr;
  }

 private:
  Session session_;
  std::shared_ptr<duckdb::ColumnDataCollection> rows_;
  duckdb::ColumnDataScanState position_;
  DataChunk chunk_;
};

class Buffered final : public Result::Rows {
 public:
  Buffered(DatabasePtr owner, BufferedRows rows, bool from_query)
      : Rows(std::move(owner), std::move(rows.fields), from_query), rows_(std::move(rows.rows)) {}

  std::unique_ptr<ChunkStream> open() const override { return std::make_unique<BufferedStream>(database, rows_); }

 private:
  std::shared_ptr<duckdb::ColumnDataCollection> rows_;
};

class QueryStream final : public ChunkStream {
 public:
  QueryStream(DatabasePtr database, SnapshotPtr snapshot, std::string sql)
      : session_(std::move(database), std::move(snapshot)), sql_(std::move(sql)) {}

  duckdb::ClientContext& context() override { return session_.user_connection().context(); }
  DataChunk* next() override {
    if (!std::exchange(started_, true)) session_.user_connection().start({sql_});
    return session_.user_connection().fetch();
  }

 private:
  Session session_;
  std::string sql_;
  bool started_ = false;
};

class Streamed final : public Result::Rows {
 public:
  Streamed(DatabasePtr owner, SnapshotPtr snapshot, Fields columns, std::string sql)
      : Rows(std::move(owner), std::move(columns), true), snapshot_(std::move(snapshot)), sql_(std::move(sql)) {}

  std::unique_ptr<ChunkStream> open() const override {
    return std::make_unique<QueryStream>(database, snapshot_, sql_);
  }

 private:
  SnapshotPtr snapshot_;
  std::string sql_;
};

}  // namespace

Result make_result(DatabasePtr database, BufferedRows rows, bool is_query) {
  return Result(std::make_shared<Buffered>(std::move(database), std::move(rows), is_query));
}

Scan make_scan(DatabasePtr database, SnapshotPtr snapshot, Fields fields, std::string sql) {
  return Scan(std::make_shared<Streamed>(std::move(database), std::move(snapshot), std::move(fields), std::move(sql)));
}

Table make_table(DatabasePtr database, SnapshotPtr snapshot, const std::string& name) {
  const Relation& relation = snapshot->at(name);
  return Table(std::make_shared<const Table::State>(Table::State{std::move(database), std::move(snapshot), relation}));
}

std::vector<Column> columns_of(const Fields& fields) {
  std::vector<Column> columns;
  for (const Field& field : fields) columns.push_back({field.name, field.type.ToString(), field.nullable});
  return columns;
}

}  // namespace lakelet

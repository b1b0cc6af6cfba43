#include "api/rows.h"

#include "columnar/arrow_reader.h"

namespace lakelet {
namespace {

class BufferedStream final : public ChunkStream {
 public:
  BufferedStream(DatabasePtr database, BufferedRows rows)
      : session_(std::move(database), std::make_shared<const Snapshot>()), rows_(std::move(rows)) {}

  duckdb::ClientContext& context() override { return session_.user_connection().context(); }
  DataChunk* next() override {
    session_.workspace().cancellation.check();
    return rows_.next();
  }

 private:
  Session session_;
  BufferedSource rows_;
};

class Buffered final : public Result::Rows {
 public:
  Buffered(DatabasePtr owner, BufferedRows rows, bool from_query)
      : Rows(std::move(owner), std::move(rows.fields), from_query), rows_(std::move(rows.rows)) {}

  std::unique_ptr<ChunkStream> open() const override {
    return std::make_unique<BufferedStream>(database, BufferedRows{fields, rows_});
  }

 private:
  std::shared_ptr<duckdb::ColumnDataCollection> rows_;
};

}  // namespace

Result make_result(DatabasePtr database, BufferedRows rows, bool is_query) {
  return Result(std::make_shared<Buffered>(std::move(database), std::move(rows), is_query));
}

Table make_table(DatabasePtr database, SnapshotPtr snapshot, const std::string& name, std::optional<DraftChain> draft) {
  const Relation& relation = snapshot->at(name);
  return Table(std::make_shared<const Table::State>(
      Table::State{std::move(database), std::move(snapshot), relation, std::move(draft)}));
}

std::vector<Column> columns_of(const Fields& fields) {
  std::vector<Column> columns;
  for (const Field& field : fields) columns.push_back({field.name, field.type.ToString(), field.nullable});
  return columns;
}

std::vector<Column> columns_of(Session& session, ArrowStream data) {
  return columns_of(ArrowReader(session.connection().context(), std::move(data)).declared_fields());
}

}  // namespace lakelet

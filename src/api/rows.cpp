#include "api/rows.h"

#include "catalog/history.h"
#include "columnar/arrow/arrow_reader.h"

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
  Buffered(DatabasePtr owner, BufferedRows rows, bool from_query, std::function<void()> on_read)
      : Rows(std::move(owner), std::move(rows.fields), from_query),
        rows_(std::move(rows.rows)),
        on_read_(std::move(on_read)) {}

  std::unique_ptr<ChunkStream> open() const override {
    if (on_read_) on_read_();
    return std::make_unique<BufferedStream>(database, BufferedRows{fields, rows_});
  }

 private:
  std::shared_ptr<duckdb::ColumnDataCollection> rows_;
  std::function<void()> on_read_;
};

}  // namespace

std::optional<std::string> Table::State::expiry() const {
  const Snapshot& start = draft ? *draft->base : *snapshot;
  const Relation* committed = start.find(relation.name);
  if (database->log().latest()->collected_before <= start.version || is_retained(database->log(), start))
    return std::nullopt;
  return fmt::format("version {} of {} has expired", committed->table->version, relation.name);
}

Result make_result(DatabasePtr database, BufferedRows rows, bool is_query, std::function<void()> on_read) {
  return Result(std::make_shared<Buffered>(std::move(database), std::move(rows), is_query, std::move(on_read)));
}

Table make_table(DatabasePtr database, SnapshotPtr snapshot, const std::string& name, std::optional<DraftChain> draft) {
  const Relation& relation = snapshot->at(name);
  return Table(std::make_shared<const Table::State>(
      Table::State{std::move(database), std::move(snapshot), relation, std::move(draft)}));
}

Table describe_table(Session& session, const std::string& name) {
  const Relation& relation = session.snapshot().at(name);
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->schemas = session.snapshot().schemas;
  const TableVersion empty{.id = relation.table->id, .schema = relation.table->schema};
  snapshot->relations[relation.name] = {relation.name, std::make_shared<const TableVersion>(empty)};
  return make_table(session.shared_database(), snapshot, relation.name);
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

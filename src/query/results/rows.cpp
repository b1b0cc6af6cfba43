#include "query/results/rows.h"

#include "base/concurrency/call_scope.h"
#include "columnar/arrow/arrow_reader.h"
#include "columnar/value_texts.h"

namespace lakelet {
namespace {

constexpr const char* count_column = "Count";

class BufferedStream final : public ChunkStream {
 public:
  BufferedStream(DatabasePtr database, BufferedRows rows)
      : session_(std::move(database), std::make_shared<const Snapshot>()), rows_(std::move(rows)) {}

  ClientContext& context() override { return session_.user_connection().context(); }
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

  std::optional<std::uint64_t> affected_rows() const override {
    const std::optional<std::uint64_t> count = is_query ? std::nullopt : count_in({fields, rows_});
    if (count && on_read_) on_read_();
    return count;
  }

 private:
  std::shared_ptr<ColumnDataCollection> rows_;
  std::function<void()> on_read_;
};

/// Makes each read a call that can be cancelled while it waits for the store.
class CancellableStream final : public ChunkStream {
 public:
  explicit CancellableStream(const Result::Rows& rows)
      : should_cancel_(rows.database->options().should_cancel), chunks_(rows.open()) {}

  ClientContext& context() override { return chunks_->context(); }
  DataChunk* next() override {
    const CallScope scope(should_cancel_);
    return chunks_->next();
  }

 private:
  std::function<bool()> should_cancel_;
  std::unique_ptr<ChunkStream> chunks_;
};

}  // namespace

Result::Result(std::shared_ptr<const Rows> rows) : rows_(std::move(rows)) {}

std::vector<Column> Result::columns() const { return columns_of(rows_->fields); }

bool Result::is_query() const { return rows_->is_query; }

std::optional<std::uint64_t> Result::affected_rows() const {
  return with_lakelet_errors([&] { return rows_->affected_rows(); });
}

ArrowStream Result::to_arrow(ArrowTypes types, std::size_t batch_size) const {
  return with_lakelet_errors(
      [&] { return write_arrow(std::make_unique<CancellableStream>(*rows_), rows_->fields, types, batch_size); });
}

void Result::for_each_row(const std::function<void(TextRow)>& visit, TextStyle style) const {
  const std::unique_ptr<ChunkStream> stream =
      with_lakelet_errors([&] { return std::make_unique<CancellableStream>(*rows_); });
  const auto spell = style == TextStyle::json ? spell_as_json : spell_as_sql;
  std::vector<ValueTexts> columns(rows_->fields.size());
  idx_t count = 0;
  const auto spell_next = [&] {
    DataChunk* rows = stream->next();
    if (rows == nullptr) return false;
    count = rows->size();
    for (idx_t i = 0; i < columns.size(); ++i) columns[i] = spell(stream->context(), rows->data[i], count);
    return true;
  };
  ValueTexts cells(columns.size());
  // What the visitor throws is the caller's own, and passes unchanged.
  while (with_lakelet_errors(spell_next)) {
    for (idx_t row = 0; row < count; ++row) {
      for (idx_t i = 0; i < cells.size(); ++i) cells[i] = std::move(columns[i][row]);
      visit(cells);
    }
  }
}

Result make_result(DatabasePtr database, BufferedRows rows, bool is_query, std::function<void()> on_read) {
  return Result(std::make_shared<Buffered>(std::move(database), std::move(rows), is_query, std::move(on_read)));
}

BufferedRows rows_of_count(ClientContext& context, std::uint64_t count) {
  BufferedRows rows = make_buffered_rows(context, {{1, count_column, LogicalType::BIGINT}});
  append_values(rows, {duckdb::Value::BIGINT(static_cast<std::int64_t>(count))});
  return rows;
}

std::optional<std::uint64_t> count_in(const BufferedRows& rows) {
  if (rows.fields.size() != 1 || rows.fields[0].name != count_column || rows.rows->Count() != 1) return std::nullopt;
  return rows.rows->GetRows().GetValue(0, 0).GetValue<std::uint64_t>();
}

void append_values(BufferedRows& rows, std::initializer_list<duckdb::Value> values) {
  DataChunk row;
  row.Initialize(duckdb::Allocator::DefaultAllocator(), rows.rows->Types(), 1);
  for (idx_t column = 0; const duckdb::Value& value : values) row.SetValue(column++, 0, value);
  row.SetCardinality(1);
  rows.rows->Append(row);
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

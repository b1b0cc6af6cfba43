#include "lakelet/result.h"

#include "api/rows.h"
#include "base/concurrency/call_scope.h"
#include "columnar/value_texts.h"

namespace lakelet {
namespace {

/// Makes each read a call that can be cancelled while it waits for the store.
class CancellableStream final : public ChunkStream {
 public:
  explicit CancellableStream(const Result::Rows& rows)
      : should_cancel_(rows.database->options().should_cancel), chunks_(rows.open()) {}

  duckdb::ClientContext& context() override { return chunks_->context(); }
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

}  // namespace lakelet

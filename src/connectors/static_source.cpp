// A source of rows that never change.
#include "base/checksum.h"
#include "columnar/arrow/arrow_reader.h"
#include "columnar/duckdb_errors.h"
#include "columnar/row_encoder.h"
#include "connectors/bare_connection.h"
#include "lakelet/built_in_connectors.h"

namespace lakelet {
namespace {

class StaticSource final : public VersionedSource, public std::enable_shared_from_this<StaticSource> {
 public:
  explicit StaticSource(ArrowStream data) : connection_(std::make_shared<BareConnection>()) {
    ArrowReader reader(connection_->context(), std::move(data));
    rows_ = make_buffered_rows(connection_->context(), reader.fields());
    RunningFingerprint fingerprint;
    for (const Field& field : rows_.fields)
      fingerprint.append(fmt::format("{:?} {},", field.name, field.type.ToString()));
    ByteBuffer bytes;
    while (DataChunk* chunk = reader.next()) {
      const RowEncoder encoder(*chunk, chunk->ColumnCount(), Equality::exact);
      bytes.clear();
      for (idx_t row = 0; row < chunk->size(); ++row) encoder.encode(row, bytes);
      fingerprint.append(bytes.view());
      rows_.rows->Append(*chunk);
    }
    table_id_ = fingerprint.hex();
  }

  std::string table_id() override { return table_id_; }

  SourceBatch changes(std::optional<OutsideVersion> since) override {
    SourceBatch batch{.start = since, .end = 0, .kind = BatchKind::snapshot_diff};
    if (since) return batch;
    batch.fallback = "first read";
    batch.snapshot = [self = shared_from_this()] {
      return with_lakelet_errors(
          [&] { return stream_rows(self->connection_->sibling(), std::make_unique<BufferedSource>(self->rows_)); });
    };
    return batch;
  }

 private:
  std::shared_ptr<BareConnection> connection_;
  BufferedRows rows_;
  std::string table_id_;
};

}  // namespace

std::shared_ptr<VersionedSource> static_source(ArrowStream data) {
  return with_lakelet_errors([&] { return std::make_shared<StaticSource>(std::move(data)); });
}

}  // namespace lakelet

#include "connectors/bare_connection.h"

#include "base/environment.h"
#include "columnar/arrow/arrow_writer.h"
#include "store/temporary_folder.h"

namespace lakelet {
namespace {

class BareStream final : public ChunkStream {
 public:
  BareStream(std::shared_ptr<BareConnection> connection, std::unique_ptr<RowSource> rows)
      : connection_(std::move(connection)), rows_(std::move(rows)) {}

  ClientContext& context() override { return connection_->context(); }
  DataChunk* next() override { return rows_->next(); }

 private:
  std::shared_ptr<BareConnection> connection_;
  std::unique_ptr<RowSource> rows_;
};

}  // namespace

std::unique_ptr<duckdb::DuckDB> start_bare_duckdb(bool may_spill) {
  duckdb::DBConfig config;
  config.options.maximum_threads = 1;
  if (may_spill) {
    config.options.temporary_directory = temporary_folder() / ("lakelet-" + Environment::system().new_id());
  } else {
    config.options.use_temporary_directory = false;
  }
  return start_offline_duckdb(nullptr, config);
}

BareConnection::BareConnection() : BareConnection(*start_bare_duckdb(/*may_spill=*/true)->instance) {}

BareConnection::BareConnection(duckdb::DatabaseInstance& instance) : connection_(instance) {
  const auto result = connection_.Query("SET TimeZone = 'UTC'");
  if (result->HasError()) result->ThrowError();
  connection_.BeginTransaction();
}

ArrowStream stream_rows(std::shared_ptr<BareConnection> connection, std::unique_ptr<RowSource> rows, ArrowTypes types) {
  constexpr std::size_t batch_rows = 16 * chunk_rows;
  const Fields fields = rows->fields();
  return write_arrow(std::make_unique<BareStream>(std::move(connection), std::move(rows)), fields, types, batch_rows);
}

}  // namespace lakelet

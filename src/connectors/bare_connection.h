// DuckDB without a lake, for connectors that read and write Arrow streams by themselves.
#pragma once

#include "columnar/row_source.h"
#include "lakelet/result.h"

namespace lakelet {

/// Starts a DuckDB instance that does all its work on the caller's thread, and loads no extension.
std::unique_ptr<duckdb::DuckDB> start_bare_duckdb(bool may_spill);

/// A connection in UTC with an open transaction. It starts no thread, and only one thread may use it at a time.
class BareConnection {
 public:
  /// Connects to a new instance of its own, which takes some milliseconds to start.
  BareConnection();
  explicit BareConnection(duckdb::DatabaseInstance& instance);

  ClientContext& context() { return *connection_.context; }
  /// Opens another connection to the same instance.
  std::shared_ptr<BareConnection> sibling() { return std::make_shared<BareConnection>(*context().db); }

 private:
  duckdb::Connection connection_;
};

/// Gives `rows` as an Arrow stream, which keeps `connection` alive for as long as it has them.
ArrowStream stream_rows(std::shared_ptr<BareConnection> connection, std::unique_ptr<RowSource> rows,
                        ArrowTypes types = ArrowTypes::exact);

}  // namespace lakelet

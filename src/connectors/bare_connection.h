// DuckDB without a lake, for connectors that read and write Arrow streams by themselves.
#pragma once

#include "columnar/row_source.h"
#include "lakelet/result.h"

namespace lakelet {

/// All its work happens on the caller's thread, and it loads no extension.
std::unique_ptr<duckdb::DuckDB> start_bare_duckdb(bool may_spill);

/// It has an open transaction, and starts no thread. For one thread at a time.
class BareConnection {
 public:
  /// On an instance of its own, which takes some milliseconds to start.
  BareConnection();
  explicit BareConnection(duckdb::DatabaseInstance& instance);

  duckdb::ClientContext& context() { return *connection_.context; }
  /// One more on the same instance.
  std::shared_ptr<BareConnection> sibling() { return std::make_shared<BareConnection>(*context().db); }

 private:
  duckdb::Connection connection_;
};

/// The stream keeps `connection` for as long as it has `rows`.
ArrowStream stream_rows(std::shared_ptr<BareConnection> connection, std::unique_ptr<RowSource> rows,
                        ArrowTypes types = ArrowTypes::exact);

}  // namespace lakelet

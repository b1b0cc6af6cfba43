// A PostgreSQL table as a source. It only says where the table is: sources/postgres/ reads all the tables of a
// connection together, which a VersionedSource cannot express.
#pragma once

#include "connectors/postgres/table_shape.h"

namespace lakelet::postgres {

class PostgresSource final : public VersionedSource {
 public:
  PostgresSource(ServerAddress address, WantedTable table);

  const ServerAddress& address() const { return address_; }
  const WantedTable& table() const { return table_; }

  std::string table_id() override;
  /// Gives a snapshot, unless the server has written nothing since. Its rows are those of the time they are read.
  SourceBatch changes(std::optional<OutsideVersion> since) override;
  std::optional<ConnectorSettings> settings() const override;

 private:
  ServerAddress address_;
  WantedTable table_;
};

std::shared_ptr<VersionedSource> source_from_settings(const ConnectorSettings& settings);

}  // namespace lakelet::postgres

// What a sink leaves in its table's properties with each commit. Checkpoints and other tools' commits carry those on.
#pragma once

#include "connectors/delta/log/log.h"
#include "lakelet/sink.h"

namespace lakelet::delta {

struct WriteStamp {
  /// Reads the stamp from the table's properties. Gives none if no sink wrote the table.
  static std::optional<WriteStamp> of(const DeltaState& state, const std::string& address);
  void put_in(Json& metadata) const;

  Contract contract;
  std::string app_id;
  /// The version of the commit that wrote the stamp.
  OutsideVersion version = 0;
  /// The `RowChecksum::sum` of the table's rows, and the `schema_checksum` of its columns.
  Checksum rows_checksum = 0;
  Checksum columns_checksum = 0;
};

/// A checksum of the names, types and storage of the columns, however the schema spells them.
Checksum schema_checksum(const DeltaState& state, const std::string& address);

/// Says what else has changed the table since `stamp`, to complete "the Delta table ...". OPTIMIZE, VACUUM and comments
/// do not count. It reads the commits since, or all the rows if those were trimmed.
std::optional<std::string> find_alteration(const FolderPtr& folder, const DeltaState& state, const WriteStamp& stamp);

/// Whether that property restricts what may be written, or changes how.
bool restricts_writers(const std::string& name, const Json& value);

}  // namespace lakelet::delta

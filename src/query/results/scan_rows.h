// The rows of a scan, which reads a table or its changes only as they are consumed.
#pragma once

#include "query/results/rows.h"
#include "query/results/table_state.h"

namespace lakelet {

using TableState = std::shared_ptr<const Table::State>;

/// A scan whose arguments have been checked.
struct ScanDefinition {
  TableState table;
  /// The version that a scan of changes starts from. It is null for a scan of rows.
  TableState since;
  Fields columns;
  std::optional<std::string> filter;
  idx_t threads = SIZE_MAX;
  bool verifies = true;
  /// What the filter calls the table, if that is not its name.
  std::string alias{};

  std::string sql() const;
};

Scan make_scan(ScanDefinition request);
/// Scans every row and every visible column of a table.
Scan scan_whole_table(const DatabasePtr& database, const SnapshotPtr& snapshot, const std::string& name);

/// Says whether scans verify checksums when their caller leaves that open, which LAKELET_VERIFY_CHECKSUMS decides.
bool verifies_by_default();
/// Gives the changes between two versions of a table. Throws InvalidInputError unless `since` is an ancestor.
TableHistory history_of(const Table::State& table, const Table::State& since);

}  // namespace lakelet

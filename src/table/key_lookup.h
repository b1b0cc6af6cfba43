// Answers a scan's equality and IN filters from a table's key index, or from an index that it declares.
#pragma once

#include "columnar/row_decoder.h"
#include "table/table_scan.h"

namespace lakelet {

/// Finds live rows that include all that pass the request's filters. Gives each one's primary key, if the table has
/// one, with its row id at the end, in the order of those ids. Returns nothing if the filters name no keys, or so many
/// that a scan is faster.
std::optional<std::vector<Bytes>> look_up_keys(Workspace& workspace, const TableVersion& table,
                                               const ScanRequest& request);

/// Such entries, kept so that the edit which looked them up need not read its rows' keys again.
class FoundKeys {
 public:
  FoundKeys(TablePtr table, std::vector<Bytes> entries);

  const std::vector<Bytes>& entries() const { return entries_; }
  const RowIdSet& row_ids() const { return row_ids_; }
  /// Whether they have the exact key of each of those rows of that table.
  bool cover(const TableVersion& table, const RowIdSet& ids) const;
  /// Adds the keys of rows that they cover to `keys`, which has the types of the key's fields.
  void add_keys(std::span<const RowId> ids, RowBuffer& keys) const;

 private:
  TablePtr table_;
  std::vector<Bytes> entries_;
  RowIdSet row_ids_;
};

/// Gives a scan's rows from such entries alone, so that an edit by key reads no file to find its rows.
class RowsOfKeys {
 public:
  /// Whether the entries have the exact values of all those fields.
  static bool can_give(const Schema& schema, const Fields& fields);

  RowsOfKeys(Workspace& workspace, const Schema& schema, std::shared_ptr<const FoundKeys> keys,
             const ScanRequest& request);

  /// As for a part of a TableScan.
  DataChunk* next();

 private:
  std::shared_ptr<const FoundKeys> keys_;
  std::size_t done_ = 0;
  /// The places of the request's fields, and then of the row id, in a decoded entry.
  std::vector<idx_t> columns_;
  RowBuffer decoded_;
  RowFilter filter_;
  std::optional<BorrowedChunk> rows_;
};

}  // namespace lakelet

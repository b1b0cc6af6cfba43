// Pairs given rows with the rows of a table that have the same key, for merges and for INSERT ... ON CONFLICT.
// It is a KeyJoin that hands its results out as chunks.
#pragma once

#include "table/key_join.h"

namespace lakelet {

/// Says how rows pair, and where the results go. The work for a callback that is left empty is skipped.
struct PairingRequest {
  /// The table's fields on which rows pair.
  FieldIds key;
  /// The types of the given rows.
  Types types;
  /// Whether the first of several given rows with one key counts. Otherwise `finish` throws InvalidInputError for them.
  bool keeps_first = false;
  /// Takes the given rows that have no partner, which include all with NULL in their key.
  std::function<void(DataChunk& given)> unpaired{};
  /// Takes each encoded key that the table lacks, in order.
  std::function<void(ByteView key)> missing_key{};
  /// Takes given rows and, beside each, its partner with the fields of `read` and then its id.
  std::function<void(DataChunk& given, DataChunk& stored)> paired{};
  Fields read{};
};

class RowPairing {
 public:
  /// `table` must outlive it.
  RowPairing(Workspace& workspace, const TableVersion& table, PairingRequest request);

  /// Adds rows whose first columns have the request's `types`. The columns at `key_columns` have the key's types.
  void add(DataChunk& rows, const std::vector<idx_t>& key_columns);
  /// Passes the rows to the request's callbacks, and returns the ids of the stored rows that have a partner.
  RowIdSet finish();

 private:
  void add_unpaired(ByteView row);
  void add_pair(ByteView row, RowId id);
  void flush_id_pairs();

  Workspace& workspace_;
  const TableVersion& table_;
  PairingRequest request_;

  KeyJoin join_;
  std::uint64_t rows_added_ = 0;
  RowIdSet paired_;
  RowBuffer unpaired_;
  /// Given rows with the id of their partner, if that is all that is wanted of it.
  RowBuffer id_pairs_;
  ByteBuffer id_;
};

}  // namespace lakelet

// Pairs given rows with the rows of a table that have the same key, for merges and for INSERT ... ON CONFLICT.
//
// Cost: a sort of the given rows, which spills, and a walk along the key index. A key that is not the primary one is
//       first sorted into an index of its own. Only row groups with a paired row are read.
#pragma once

#include "base/row_id_set.h"
#include "columnar/row_decoder.h"
#include "index/scratch_runs.h"
#include "index/sorter.h"
#include "table/table_version.h"

namespace lakelet {

/// A callback that is left empty is spared the work that it would need.
struct PairingRequest {
  /// The table's fields on which rows pair.
  FieldIds key;
  /// The types of the given rows.
  Types types;
  /// Whether the first of several given rows with one key counts. Otherwise they are an InvalidInputError.
  bool keeps_first = false;
  /// Takes the given rows that have no partner, as those with NULL in their key.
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

  /// `rows` starts with the columns of `types`. Those at `key_columns` have the types of the key's fields.
  void add(DataChunk& rows, const std::vector<idx_t>& key_columns);
  /// Hands out the rows, and gives the ids of the stored ones that have a partner.
  RowIdSet finish();

 private:
  Index index_other_columns();
  void add_unpaired(ByteView row);
  void add_pair(ByteView row, RowId id);
  void flush_id_pairs();
  void read_pairs();

  Workspace& workspace_;
  const TableVersion& table_;
  PairingRequest request_;

  ScratchWorkspace scratch_;
  Sorter by_key_;
  /// The given rows by the id of their partner, if that has to be read.
  Sorter by_id_;
  std::uint64_t rows_added_ = 0;
  RowIdSet paired_;
  RowBuffer unpaired_;
  /// Given rows with the id of their partner, if that is all that is wanted of it.
  RowBuffer id_pairs_;
  ByteBuffer id_;
};

}  // namespace lakelet

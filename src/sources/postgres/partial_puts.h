// Completes the rows that lack unchanged values from the table's stored rows.
//
// Cost: a sort of those rows, which spills, a probe of the key index for each, and a read of the rows that they meet.
#pragma once

#include "connectors/postgres/text_values.h"
#include "table/key_join.h"

namespace lakelet {

class PartialPuts {
 public:
  PartialPuts(Workspace& workspace, const TableVersion& table);

  /// Takes a spooled row, and the spooled key of the stored row that has its other values.
  void add(ByteView key, ByteView row);
  /// Calls `put` with the whole rows. Throws DeltaError if the table lacks one of the keys.
  void drain(const std::function<void(DataChunk&)>& put);

 private:
  void flush();

  const Schema& schema_;
  /// The table's fields, and then those of its key.
  postgres::TextRows rows_;
  /// For each of those rows, a byte for each field, which is 1 if it lacks that value.
  std::vector<Bytes> gaps_;
  /// A stored row's payload is its gaps, and then the encoded row.
  KeyJoin join_;
};

}  // namespace lakelet

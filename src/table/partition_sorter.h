// Brings rows into the order in which they are stored: by partition, and within one by a key or as they came.
#pragma once

#include "index/sorter.h"
#include "table/schema.h"

namespace lakelet {

class PartitionSorter {
 public:
  /// Appends a row's key. No key may be the start of another.
  using Order = std::function<void(idx_t row, ByteBuffer& key)>;

  PartitionSorter(Workspace& workspace, const Fields& fields, const FieldIds& partition_by)
      : types_(types_of(fields)), partition_(positions_of(partition_by, fields)), sorter_(workspace, MergeRule::sum) {}

  void add(DataChunk& rows, const Order& order = {});
  /// Visits the rows in order. No chunk has rows of two partitions.
  void drain(const std::function<void(DataChunk&)>& visit);

 private:
  Types types_;
  std::vector<idx_t> partition_;
  Sorter sorter_;
  std::uint64_t rows_ = 0;
};

}  // namespace lakelet

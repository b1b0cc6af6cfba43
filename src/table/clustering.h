// The order into which `maintain` brings a table's rows. Several columns are ordered along a Hilbert curve over each
// one's quantile rank, so that skewed columns and text get as much of the curve as evenly spread numbers.
#pragma once

#include "table/partition_sorter.h"
#include "table/table_version.h"

namespace lakelet {

/// The place along the curve of a cell whose coordinates have `bits` bits each. It overwrites the coordinates.
UInt128 hilbert_index(std::span<std::uint64_t> coordinates, unsigned bits);

class ClusterOrder {
 public:
  /// Prepares to order the rows of `fragments`, which it samples if it needs ranks.
  ClusterOrder(Workspace& workspace, const TableVersion& table, const Fragments& fragments);

  /// Gives the sort keys of a chunk that has all the table's fields. The chunk must outlive the result.
  PartitionSorter::Order of(DataChunk& rows) const;

 private:
  std::uint64_t coordinate(std::size_t dimension, ByteView value) const;

  std::vector<idx_t> columns_;
  /// The bits of each column's coordinate; 0 without a curve.
  unsigned bits_ = 0;
  /// For each column, encoded values at even steps of rank.
  std::vector<std::vector<Bytes>> quantiles_;
};

}  // namespace lakelet

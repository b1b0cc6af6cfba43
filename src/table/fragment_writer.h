// Writes a stream of rows as fragments: one packed one if they are few, else Parquet files.
#pragma once

#include "base/row_id_set.h"
#include "columnar/packed_file.h"
#include "columnar/parquet/parquet_writer.h"
#include "table/fragment.h"

namespace lakelet {

enum class RowIds : std::uint8_t {
  consecutive,
  stored,
  /// The ids are stored in the file, and also listed beside it. They must not be provisional.
  listed,
};

struct FragmentStyle {
  RowIds row_ids = RowIds::consecutive;
  /// The partition columns. No chunk may span two partitions, and each new partition starts a new fragment.
  FieldIds partition_by{};
  /// Whether fragments are always Parquet and marked as clustered, as `maintain` wants them.
  bool finished = false;
  /// Whether to write a single file, however many rows there are.
  bool one_file = false;
  /// How many rows the first fragment is sure to be offered. If they are too many to pack, none are packed on trial.
  std::uint64_t least_rows = 0;
};

class FragmentWriter {
 public:
  FragmentWriter(Workspace& workspace, const Fields& fields, FragmentStyle style);

  /// Appends rows that have the fields and then the row ids.
  void append(DataChunk& rows);
  Fragments finish();

 private:
  void follow_partition(DataChunk& rows);
  void note_row_ids(std::span<const RowId> ids);
  void append_parquet(DataChunk& rows);
  void finish_row_id_set();
  void finish_fragment();

  Workspace& workspace_;
  Fields fields_;
  Fields stored_fields_;
  FragmentStyle style_;
  Fragment fragment_;
  Partition partition_;
  std::optional<PackedWriter> packed_;
  std::optional<ParquetWriter> parquet_;
  RowIdSet row_group_ids_;
  ByteBuffer row_id_sets_;
  Fragments finished_;
};

/// Widens the fragment's statistics to cover `rows`, whose first columns are `fields`.
void add_statistics(const Fields& fields, DataChunk& rows, Fragment& fragment);
/// The partition of one of `rows`, which has `fields`.
Partition partition_of(DataChunk& rows, idx_t row, const Fields& fields, const FieldIds& partition_by);

}  // namespace lakelet

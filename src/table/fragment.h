// An immutable file of a table's rows, and the files of columns that were added to them later.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/row_id.h"
#include "columnar/statistics.h"
#include "store/checked_file.h"
#include "table/schema.h"

namespace lakelet {

enum class FragmentFormat : std::uint8_t { packed, parquet };

/// The encoded value of each partition column.
using Partition = std::map<FieldId, Bytes>;

struct Fragment;
using FragmentPtr = std::shared_ptr<const Fragment>;
using Fragments = std::vector<FragmentPtr>;

/// Equal for fragments that have the same rows in the same order.
struct FragmentId {
  RowId first_row_id = 0;
  Checksum checksum = 0;

  auto operator<=>(const FragmentId&) const = default;
};

/// More columns for a fragment: a file with one row for each of its rows, deleted or not.
struct AddedColumns {
  FieldIds fields;
  FragmentPtr file;
};

struct Fragment {
  FragmentFormat format = FragmentFormat::packed;
  CheckedFile file;
  std::uint64_t rows = 0;
  /// The least and the greatest of its row ids.
  RowId first_row_id = 0;
  RowId last_row_id = 0;
  /// The real id that the first provisional row id stands for. Set only if the file stores its row ids; otherwise they
  /// count up from `first_row_id`.
  std::optional<RowId> row_id_base;
  /// A table's fragment that stores its ids also lists them here, as one RowIdSet for each row group.
  std::optional<CheckedExtent> row_id_sets;
  bool ids_ascend = true;
  /// The bounds of each field's values. Only Parquet fragments have them.
  std::map<FieldId, Statistics> statistics;
  /// The partition to which all its stored rows belong.
  Partition partition;
  /// For a file that another tool wrote: the field of each of its columns, or 0.
  FieldIds adopted;
  std::vector<AddedColumns> added_columns;
  /// For a Parquet fragment, the `fingerprint_of` the fields that it was written with.
  Checksum written_fields = 0;
  /// Whether `maintain` ordered its rows.
  bool clustered = false;

  FragmentId id() const { return {first_row_id, file.checksums.checksum}; }
  /// The file that holds a field: this fragment, or the file of columns that were added to it later.
  const Fragment& file_with(FieldId field) const {
    for (const AddedColumns& columns : added_columns) {
      if (contains(columns.fields, field)) return *columns.file;
    }
    return *this;
  }
};

/// The number of stored rows, including deleted ones.
inline std::uint64_t rows_in(const Fragments& fragments) {
  std::uint64_t rows = 0;
  for (const FragmentPtr& fragment : fragments) rows += fragment->rows;
  return rows;
}

/// The row ids, which are the last column of a chunk that was read from a table or is on its way into a fragment.
inline RowId* row_ids_of(DataChunk& rows) { return flat_values<RowId>(rows.data.back(), rows.size()); }

}  // namespace lakelet

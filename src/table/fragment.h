// An immutable file of a table's rows.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/row_id.h"
#include "columnar/field.h"
#include "columnar/statistics.h"
#include "store/checked_file.h"

namespace lakelet {

enum class FragmentFormat : std::uint8_t { packed, parquet };

struct Fragment {
  FragmentFormat format = FragmentFormat::packed;
  CheckedFile file;
  std::uint64_t rows = 0;
  /// The least and the greatest.
  RowId first_row_id = 0;
  RowId last_row_id = 0;
  /// Set if the file stores its row ids: what the first provisional id stands for. If not, they count up from the
  /// first.
  std::optional<RowId> row_id_base;
  /// Parquet only.
  std::map<FieldId, Statistics> statistics;
};

using FragmentPtr = std::shared_ptr<const Fragment>;
using Fragments = std::vector<FragmentPtr>;

/// The last column of a chunk that was read from a table, or is on its way into a fragment.
inline RowId* row_ids_of(DataChunk& rows) { return flat_values<RowId>(rows.data.back(), rows.size()); }

}  // namespace lakelet

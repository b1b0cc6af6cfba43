// Reads the net effect of a table's changes as weighted rows. A row that came and went between the two versions never
// appears, and neither does a value that was patched again: a view must not fail on data that is already gone.
#pragma once

#include "base/row_id_set.h"
#include "columnar/weights.h"
#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// Divides fragments among readers that do not communicate. Each must be offered the same lists in the same order.
class FragmentShare {
 public:
  FragmentShare(std::size_t reader, std::size_t readers) : reader_(reader), rows_(readers) {}

  /// Each fragment goes to the reader that has the fewest rows so far.
  Fragments take(const Fragments& fragments) {
    Fragments own;
    for (const FragmentPtr& fragment : fragments) {
      const auto least = std::ranges::min_element(rows_);
      *least += fragment->rows;
      if (least == rows_.begin() + static_cast<std::ptrdiff_t>(reader_)) own.push_back(fragment);
    }
    return own;
  }

 private:
  std::size_t reader_;
  std::vector<std::uint64_t> rows_;
};

struct TableHistory {
  /// The changes that lead from the earlier version to the later one.
  Changes changes;
  /// Loads the earlier version. It is called only if an edit kept no old values of the fields that are read.
  std::function<TablePtr()> earlier;
  TablePtr later;
  /// False if the changes have expired, and only the two versions are left to compare.
  bool is_complete = true;
};

/// Whether the change can alter which rows there are, or their values in `fields`.
bool affects_fields(const Change& change, const FieldIds& fields);

/// A set that includes every row which is in only one of the two versions, or differs between them in one of `fields`.
/// Finding it reads no data file.
RowIdSet touched_rows(Workspace& workspace, const TableHistory& history, const FieldIds& fields);

/// Reads the rows of `touched_rows`, each with its id: as it was with weight -1, and as it is with weight 1. With a
/// `share`, this function and those below give only the rows of that share's fragments.
void read_touched_rows(Workspace& workspace, const TableHistory& history, const Fields& fields,
                       const std::function<void(DataChunk& rows, Weight weight)>& visit,
                       FragmentShare* share = nullptr);

/// Like `read_touched_rows`, without the ids.
void read_net_change(Workspace& workspace, const TableHistory& history, const FieldIds& fields, const ChangeSink& sink,
                     FragmentShare* share = nullptr);

/// How many rows the history's changes insert and delete, a patch being one of each.
std::uint64_t change_size(const TableHistory& history);

/// Gives a change's rows to a sink. Several threads may call it at once, and each then gets some of the rows.
using ChangeReader = std::function<void(const ChangeSink& sink)>;

/// Reads every row with weight 1, which is the change from an empty table.
ChangeReader read_all_rows(Workspace& workspace, const TableVersion& table, const FieldIds& fields,
                           FragmentShare* share = nullptr);

}  // namespace lakelet

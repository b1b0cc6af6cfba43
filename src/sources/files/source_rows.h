// Writes the rows of a source's files to its table, as the smallest change.
#pragma once

#include "catalog/pending_commit.h"
#include "formats/file_reader.h"
#include "sources/files/file_changes.h"

namespace lakelet {

using FileNames = std::set<std::string>;

struct RowUpdate {
  /// The files to read.
  std::vector<ComparedFile*> files{};
  /// The files whose stored rows are deleted, unless `files` give them again.
  FileNames replaced{};
  /// For a table that is being built again: the one before it, and the files whose rows are taken over from that.
  TablePtr earlier_table{};
  FileNames carried{};
  /// The other files that are there, in the order of their names. The mode "upsert" may have to read some.
  std::vector<ComparedFile*> unread{};
  /// Fields that the stored rows have no values for yet. A row that differs only there keeps its id.
  FieldIds unfilled{};
};

/// The ids of the rows that came from those files. It reads only `_file`, in the row groups whose bounds allow a name.
RowIdSet rows_of_files(Workspace& workspace, const TableVersion& table, const FileNames& names);

/// Returns the change that inserts and deletes rows. Rows that keep their ids are patched in a second change. Throws
/// InvalidInputError for a duplicate key, naming both places that hold it.
ChangePtr write_source_rows(const ReadingContext& context, PendingCommit& transaction, const RowUpdate& update);

}  // namespace lakelet

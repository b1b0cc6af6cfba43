// Writes one change to a table: new rows, deletes and patches, with the constraints checked. It publishes nothing.
#pragma once

#include "base/row_id_set.h"
#include "table/fragment_writer.h"
#include "table/key_index.h"
#include "table/partition_sorter.h"

namespace lakelet {

class FoundKeys;

struct WriteTarget {
  /// The table's name, for messages.
  std::string name;
  TablePtr table;
  /// The fields that views and steps read, whose old values are kept beside an edit. Unset if nothing reads the table.
  std::optional<FieldIds> watched;
  /// The first of the provisional ids that are still free.
  RowId next_row_id = first_provisional_row_id;
};

/// Every row id that it is given must be that of a live row. Only the first delete or patch of a row counts.
class ChangeWriter {
 public:
  ChangeWriter(Workspace& workspace, WriteTarget target);

  const WriteTarget& target() const { return target_; }

  /// Inserts rows that have all the table's fields.
  void insert(DataChunk& rows);
  /// Deletes the rows with these ids.
  void erase(const RowId* ids, idx_t count);
  /// Deletes rows that are given with all their fields and then their ids, which saves reading them back.
  void erase_rows(DataChunk& rows);
  /// Patches rows. The chunk has the new values of `fields`, and then the row ids.
  void patch(const Fields& fields, DataChunk& rows);
  /// Like `patch`, but it stores only the values that differ from those in `old`, which has `fields` too.
  void patch_differences(const Fields& fields, DataChunk& rows, DataChunk& old);
  /// Like `patch_differences` for whole rows, which saves reading them back. Both chunks have all fields, then the ids.
  void replace_rows(DataChunk& rows, DataChunk& old);
  /// Keeps the old values of every field beside the edits, whoever reads them. Call it first.
  void keep_whole_rows() { target_.watched = ids_of(schema_.fields); }
  /// Offers keys, which may be null, so that those of the edited rows need not be read.
  void offer_keys(std::shared_ptr<const FoundKeys> keys) { found_keys_ = std::move(keys); }
  /// Takes a file that is already in the lake as new rows. It needs only its format, `file`, `rows` and `adopted`.
  void adopt(Fragment fragment);

  std::uint64_t inserted() const { return inserted_; }
  /// How many rows have been deleted or patched.
  std::uint64_t edited() const { return deleted_ + patched_; }

  /// Completes the change. Throws InvalidInputError, naming the key, if two rows would have the same primary key.
  Change finish();

 private:
  void check_values(const Fields& fields, DataChunk& rows);
  void assign_row_ids(DataChunk& rows);
  /// Returns the positions in `rows` of those that it patched.
  std::vector<duckdb::sel_t> patch_values(const Fields& fields, DataChunk& rows, DataChunk* old);
  void read_later(DataChunk& rows, const std::vector<duckdb::sel_t>& numbers);
  void limit_images();
  bool mark_deleted(RowId id);
  void read_edited_rows(Change& change);
  void write_image(std::optional<FragmentWriter>& image, DataChunk& rows, const Fields& fields);

  Workspace& workspace_;
  WriteTarget target_;
  const Schema& schema_;
  RowId next_row_id_;

  /// Rows wait here so that each partition's get consecutive ids.
  std::optional<PartitionSorter> unnumbered_;
  FragmentWriter added_;
  Fragments adopted_;
  BlobUses blobs_;
  KeyWriter keys_;
  Sorter edits_;
  ByteBuffer key_;

  RowIdSet edited_;
  /// The edited rows whose old values have yet to be read.
  RowIdSet unread_;
  std::shared_ptr<const FoundKeys> found_keys_;
  std::uint64_t inserted_ = 0;
  std::uint64_t deleted_ = 0;
  std::uint64_t patched_ = 0;
  std::set<FieldId> patched_fields_;
  std::optional<FragmentWriter> before_;
  std::optional<FragmentWriter> after_;
};

}  // namespace lakelet

// Turns rows given by primary key into the smallest change to a table: a row that stays as it is costs no write.
//
// Cost: a sort of the given rows, which spills; a probe of the key index for each; and a read of the rows that they
//       meet. With `erase_others`, one more pass over the table in place of the probes.
#pragma once

#include "columnar/row_decoder.h"
#include "columnar/row_source.h"
#include "index/scratch_runs.h"
#include "table/change_writer.h"

namespace lakelet {

/// Chunks have the table's visible fields. A key that is NULL, or that would be left with two rows, is a DeltaError.
class KeyedChange {
 public:
  /// `hidden_values` are the encoded values that each new or changed row gets in the table's hidden fields.
  KeyedChange(Workspace& workspace, ChangeWriter& writer, Bytes hidden_values = {});

  /// Each takes the place of the row with its key, if there is one.
  void put(DataChunk& rows);
  /// Their columns are matched by name, and only the key's count. A key that has no row is passed over.
  void erase_keys(RowSource& keys);
  /// Equal rows are added up. Then a weight of -1 removes just that row, which must be there, and 1 adds one.
  void add(DataChunk& rows, const Weight* weights);
  /// Removes the rows whose keys `put` is not given.
  void erase_others();

  /// Has the rows that differ only in `fields` patched by another writer of the table. Views that do not read those
  /// fields can then skip that change whole.
  void patch_apart(const FieldIds& fields, ChangeWriter& patches);

  /// Hands the change to the writer, and gives a hash of it that does not depend on the order; 0 if it is empty.
  Checksum finish();

 private:
  /// What is known of one key.
  struct Group {
    Bytes key;
    /// Encoded rows, or empty: what it is to have, and what a weight says that it has.
    Bytes wanted{};
    Bytes removed{};
    bool is_erased = false;
    /// Whether a weight adds `wanted`, which then replaces no row unasked.
    bool is_added = false;
    std::optional<RowId> holder{};
    /// With `erase_others`: the fingerprint of the holder's values.
    Bytes held{};
  };

  template <class Visit>
  void for_each_row(DataChunk& rows, Visit visit);
  void gather(const Entry& entry, ByteView rest, Group& group) const;
  void settle(Group& group, IndexCursor& holders);
  void compare_with_stored();
  void replace_rows(DataChunk& rows, DataChunk& old);
  void note_effect(ByteView bytes, Checksum kind);
  [[noreturn]] void refuse_duplicate(ByteView key) const;
  [[noreturn]] void refuse_removal(ByteView row, const std::string& problem) const;

  Workspace& workspace_;
  ChangeWriter& writer_;
  const TableVersion& table_;
  Fields fields_;
  Bytes hidden_values_;
  bool erases_others_ = false;
  /// With `patch_apart`: its writer, and the positions of the other fields.
  ChangeWriter* patches_ = nullptr;
  std::vector<idx_t> other_columns_;

  ScratchWorkspace scratch_;
  Sorter by_key_;
  /// For the rows that must be read: varint(size of `removed`), `removed` and `wanted`.
  Sorter by_id_;
  RowIdSet met_;
  RowBuffer inserted_;
  Checksum effect_ = 0;
};

/// DeltaError if a part of the encoded key is NULL.
void check_key_has_values(const std::string& table_name, const Schema& schema, ByteView key);

}  // namespace lakelet

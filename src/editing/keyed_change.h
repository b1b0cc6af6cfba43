// Turns rows given by primary key into the smallest change to a table: a row that stays as it is costs no write.
//
// Cost: a sort of the given rows, which spills; a probe of the key index for each; and a read of the rows that they
//       meet. With `erase_others`, one more pass over the table in place of the probes.
#pragma once

#include "columnar/row_source.h"
#include "table/change_writer.h"
#include "table/key_join.h"

namespace lakelet {

/// Chunks have the table's visible fields. It throws DeltaError for a key that is NULL, or would be left with two rows.
class KeyedChange {
 public:
  /// `hidden_values` are the encoded values that each new or changed row gets in the table's hidden fields.
  KeyedChange(Workspace& workspace, ChangeWriter& writer, Bytes hidden_values = {});

  /// Inserts rows. Each takes the place of the stored row with its key, if there is one.
  void put(DataChunk& rows);
  /// Deletes the rows with these keys, if there are any. The chunk has just the fields of the key.
  void erase(DataChunk& keys);
  /// Like `erase`, but columns are matched by name, and only those of the key count.
  void erase_keys(RowSource& keys);
  /// Adds weighted rows. Once equal rows are added up, -1 removes just that row, which must be there, and 1 adds one.
  void add(DataChunk& rows, const Weight* weights);
  /// Removes the rows whose keys `put` is not given.
  void erase_others();

  /// Has the rows that differ only in `fields` patched by another writer of the table. Views that do not read those
  /// fields can then skip that change whole.
  void patch_separately(const FieldIds& fields, ChangeWriter& patches);

  /// Hands the change to the writer, and gives a hash of it that does not depend on the order; 0 if it is empty.
  Checksum finish();

 private:
  /// What is known of one key.
  struct Group {
    Bytes key;
    /// The encoded row that the key is to have, and the one that a weight of -1 says it has. Either may be empty.
    Bytes wanted{};
    Bytes removed{};
    bool is_erased = false;
    /// Whether a weight adds `wanted`, which then replaces no row unasked.
    bool is_added = false;
    std::optional<RowId> stored_id{};
    /// The fingerprint of the stored row's values. Only `erase_others` sets it.
    Bytes stored_fingerprint{};
  };

  template <class Visit>
  void for_each_row(DataChunk& rows, Visit visit);
  void add_to_group(const Entry& entry, ByteView suffix, Group& group) const;
  void apply_group(Group& group);
  void compare_with_stored();
  void replace_rows(DataChunk& rows, DataChunk& old);
  void add_to_hash(ByteView bytes, Checksum kind);
  [[noreturn]] void refuse_duplicate(ByteView key) const;
  [[noreturn]] void refuse_removal(ByteView row, const std::string& problem) const;

  Workspace& workspace_;
  ChangeWriter& writer_;
  const TableVersion& table_;
  Fields fields_;
  Bytes hidden_values_;
  bool erases_others_ = false;
  /// The writer that `patch_separately` was given, and the positions of the fields that it was not.
  ChangeWriter* patches_ = nullptr;
  std::vector<idx_t> other_columns_;

  /// A stored row's payload is varint(size of `removed`), `removed` and `wanted`.
  KeyJoin join_;
  /// The stored rows that must be read, to be compared with their payloads.
  RowIdSet met_;
  RowBuffer inserted_;
  Checksum hash_ = 0;
};

/// Throws DeltaError if a part of the encoded key is NULL.
void check_key_has_values(const std::string& table_name, const Schema& schema, ByteView key);

}  // namespace lakelet

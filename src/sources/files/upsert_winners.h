// The mode "upsert": of the rows with one key, the table holds that of the last file by name.
//
// Rule:  for each key that a file being read has, or that a replaced file held: the last of those files' rows and the
//        stored row, unless its file is replaced.
// State: none. A row that lost is not kept, so when a winner is withdrawn the files before its own must be read.
// Cost:  a sort of the rows that are read, and a probe of the key index for each.
#pragma once

#include "sources/files/source_rows.h"
#include "table/key_join.h"

namespace lakelet {

class UpsertWinners {
 public:
  UpsertWinners(const ReadingContext& context, const TableVersion& table, const RowUpdate& update);

  /// Adds rows of a file that is being read, with their lines; or rows taken over from an earlier table, with none.
  void add(DataChunk& rows, std::span<const std::uint64_t> lines = {});
  /// Adds to `ids` the table's rows that share their key with a row given to `add`.
  void find_stored_rows(RowIdSet& ids);
  /// Takes the rows that `find_stored_rows` found and those of the replaced files, as a scan gives them.
  void add_stored(DataChunk& rows);

  /// Gives each key's row to `visit`, unless a key lost its row and a file that was not read may have another. Then it
  /// returns the name before which all files must be read, and what `visit` got is of no use. Throws InvalidInputError
  /// if one file has a key twice.
  std::optional<std::string> decide(const std::function<void(DataChunk&)>& visit);

 private:
  void add_rows(DataChunk& rows, std::span<const std::uint64_t> lines, bool is_stored);
  [[noreturn]] void refuse_duplicate_key(ByteView key, const std::string& file, std::uint64_t first,
                                         std::uint64_t second) const;

  const ReadingContext& context_;
  const TableVersion& table_;
  const RowUpdate& update_;
  Sorter entries_;
  KeyJoin keys_;
  std::uint64_t count_ = 0;
};

}  // namespace lakelet

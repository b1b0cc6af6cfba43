// Gathers one table's changes from the server's log, and writes their net effect.
//
// Rule:  with a key that is unique at all times, the last state of each key; else inserts − deletes, by value.
// Cost:  a sort of the changes, which spills, and then that of a KeyedChange or a RowDifference.
#pragma once

#include "sources/postgres/key_histories.h"
#include "sources/postgres/resumption.h"
#include "sources/versioned/source_table.h"

namespace lakelet {

class LoggedChanges {
 public:
  /// Both `shape` and `resumption` must outlive it. If the log turns out not to do, it sets the reason to copy there.
  LoggedChanges(Workspace& workspace, const postgres::TableShape& shape, Resumption& resumption);

  /// These take what a LogVisitor gets for the leaves of this table. `end` then moves the place of the resumption.
  void begin(postgres::Lsn commit_start) { is_new_ = commit_start >= resumption_.place; }
  void describe(postgres::ObjectId leaf, const postgres::LoggedTable& logged);
  void change(postgres::ObjectId leaf, bool is_insert, const postgres::LoggedRow& old_row,
              const postgres::LoggedRow& new_row);
  void truncate();
  void commit(postgres::Lsn commit_end);
  void end();

  /// Gives the change to the table, which has the shape's columns.
  void write(SourceTable& table);

 private:
  /// Where a leaf's rows in the log have each of the shape's columns.
  struct Layout {
    /// A column that was added later has no position.
    std::vector<std::optional<std::size_t>> positions{};
    std::vector<bool> identifies{};
    /// Whether its old rows have what is needed to find the stored one.
    bool can_find_rows = false;
    /// Whether its columns are those that the shape leads us to expect.
    bool fits = true;
  };

  bool is_following() const { return is_new_ && resumption_.reason_to_copy.empty(); }
  void give_up(const char* reason);
  void spool(const Layout& layout, const postgres::LoggedRow& row, const postgres::LoggedRow& old_row,
             const std::vector<std::size_t>& columns, ByteBuffer& out) const;
  void write_by_key(ChangeWriter& writer);
  void write_by_value(ChangeWriter& writer);

  Workspace& workspace_;
  const postgres::TableShape& shape_;
  Resumption& resumption_;
  std::vector<std::size_t> all_columns_;
  std::vector<std::size_t> key_columns_;
  std::map<postgres::ObjectId, Layout> layouts_;

  /// Whether the lake lacks the transaction that is being read.
  bool is_new_ = false;
  postgres::Lsn last_change_ = 0;
  bool is_truncated_ = false;
  /// The changes since any TRUNCATE. Which of the two has them follows from the shape.
  std::optional<KeyHistories> by_key_;
  std::optional<Sorter> by_value_;
  ByteBuffer old_key_;
  ByteBuffer key_;
  ByteBuffer row_;
};

/// Reads the log up to `end`, and gives each table its changes.
void read_logged_changes(postgres::LogStream& stream, postgres::Lsn end,
                         const std::multimap<postgres::ObjectId, LoggedChanges*>& by_leaf, Cancellation& cancellation);

}  // namespace lakelet

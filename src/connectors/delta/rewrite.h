// Applies a view's change to a table's files.
//
// Rule:  inserted rows go into new files. A deleted row is looked for in the files whose key range covers it, smallest
//        first, and the one that has it is written again without it.
// State: each file is sorted, and its tag in the log gives its key range.
// Cost:  the change, and at most one small file for each deleted row. A row that keeps changing stays in the smallest
//        files. Merging keeps few files over any one key, and costs a constant times what was written or read before.
#pragma once

#include "connectors/delta/new_files.h"
#include "connectors/delta/scan.h"
#include "connectors/delta/sink_columns.h"
#include "index/sorter.h"

namespace lakelet::delta {

/// A number of rows and the sum of their keys' checksums, which depends on neither their order nor their files.
struct RowChecksum {
  std::uint64_t rows = 0;
  Checksum sum = 0;

  void add(ByteView key) {
    ++rows;
    sum += checksum(key);
  }
};

RowChecksum row_checksum(const FolderPtr& folder, const DeltaState& state);

/// Writes the files of one commit. Call either `replace` or `change`, once.
class TableRewrite {
 public:
  TableRewrite(FolderPtr folder, ClientContext& context, const SinkColumns& columns, NewFiles& written);

  void replace(const FileList& files, const LazyRows& rows);
  void change(const DeltaState& state, const LazyRows& inserts, const LazyRows& deletes);

  FileList removed;
  RowChecksum inserted;
  RowChecksum deleted;

 private:
  struct Piece {
    FilePtr file;
    std::optional<KeyRange> range;
    /// How full the file is, from 0 to 1. It is 2 for another tool's file.
    double fill = 2;
    bool is_removed = false;

    bool is_small() const { return fill < 0.5; }
  };

  void add_rows(const LazyRows& rows, const std::function<bool()>& wants_change_files);
  void read_deletes(const LazyRows& deletes);
  void apply_deletes();
  bool may_have_deleted_row(const Piece& piece) const;
  bool take_delete(ByteView key);
  void move_deletes_to_sorter();
  bool rewrite_without_deletes(Piece& piece);
  void merge_overlapping(std::vector<Piece*> pieces);
  void merge_small();
  void absorb(Piece& piece, Sorter& sorter);
  std::optional<Bytes> write_rows(Sorter& sorter);
  void write_sorted();

  FolderPtr folder_;
  ClientContext& context_;
  const SinkColumns& columns_;
  NewFiles& written_;
  /// A sink has no lake to borrow these from. Its sorts run on the caller's thread, and `sort_bytes` limits each.
  Cache cache_{1 << 20};
  Threads threads_{1};
  Cancellation cancellation_{nullptr};
  SortResources resources_{cache_, threads_, cancellation_, folder_->environment().tuning};
  std::optional<DeltaSchema> schema_;
  /// The table's files, the smallest first.
  std::vector<Piece> pieces_;
  /// The copies of each row that are still to be deleted.
  std::map<Bytes, std::int64_t, std::less<>> pending_deletes_;
  Sorter sorter_;
};

}  // namespace lakelet::delta

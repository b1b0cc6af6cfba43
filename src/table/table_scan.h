// Reads fragments with their edits applied, skipping what statistics and row ids rule out.
#pragma once

#include <deque>
#include <mutex>

#include "columnar/column_file.h"
#include "columnar/expressions/row_filter.h"
#include "table/edits.h"
#include "table/row_ids.h"

namespace lakelet {

/// A scan can ask for this like a field: where each row lies in its fragment, from 0.
inline Field position_field() { return {row_id_field().id + 1, "_position", LogicalType::UBIGINT, false}; }

struct ScanRequest {
  Fields fields;
  /// Filters by position in `fields`, where one past the last is the row id. They and the sets must outlive the scan.
  ColumnFilters filters{};
  /// If set, the scan gives only these rows. It works only on a table's own fragments, and not on edit images.
  const RowIdSet* only = nullptr;
  const RowIdSet* except = nullptr;
  /// A promise that no row of `only` has been deleted, which saves reading the deletes.
  bool are_live = false;
};

/// Hands out the work of one scan, a row group at a time.
class TableScan {
 public:
  class Part;

  TableScan(Workspace& workspace, Fragments fragments, Index edits, ScanRequest request);

  /// Hands out the next row group, or null at the end. Thread-safe.
  std::unique_ptr<Part> next_part();

  /// Makes the scan hand out no more parts. Thread-safe.
  void stop();

  /// False if statistics and row ids rule out all the fragment's rows. Do not call it while parts are being handed out.
  bool may_match(const Fragment& fragment);

  /// Whether it asks for few rows by id. `for_each` then finds them on all threads, and a chunk may span parts.
  bool is_sparse() const;
  /// Visits everything on this thread, in order. No chunk is empty.
  void for_each(const std::function<void(DataChunk&)>& visit);

 private:
  /// The fragment's listed row ids, if it has them and the scan needs them.
  std::shared_ptr<const ListedRowIds> needed_row_ids(const Fragment& fragment);
  /// Opens the next fragment that may have rows to give, or several on a remote store, and queues their row groups.
  void queue_next_fragments();
  void queue_parts(const Fragment& fragment, const std::shared_ptr<const ListedRowIds>& listed);
  void gather(const std::function<void(DataChunk&)>& visit);

  Workspace& workspace_;
  Fragments fragments_;
  EditIndex edits_;
  ScanRequest request_;

  std::mutex mutex_;
  std::size_t next_fragment_ = 0;
  std::deque<std::unique_ptr<Part>> queued_;
  std::size_t parts_ = 0;
};

/// One row group of a scan, which it must not outlive.
class TableScan::Part {
 public:
  Part(TableScan& scan, const Fragment& fragment, std::size_t number, RowSpan rows);

  /// Parts are numbered in the table's order.
  std::size_t number() const { return number_; }
  const RowSpan& span() const { return span_; }

  /// The next chunk, with the fields and then the row ids. Never empty, and good until the next call; null at the end.
  DataChunk* next();

 private:
  friend class TableScan;

  void announce(Prefetch& prefetch) const;
  void open();
  Fields stored_fields() const;
  std::unique_ptr<RowGroupReader> pick_rows(const Fields& fields);
  std::optional<std::vector<std::uint64_t>> places_of_wanted() const;
  void attach_row_ids(DataChunk& stored);
  void select_by_row_id();

  TableScan& scan_;
  const Fragment& fragment_;
  std::size_t number_;
  RowSpan span_;
  std::shared_ptr<const ListedRowIds> listed_;
  std::shared_ptr<const ColumnFile> file_;
  std::size_t row_group_ = 0;

  /// Whether the reader gives only wanted rows.
  bool is_picked_ = false;
  std::optional<RowIdProbe> wanted_;
  std::optional<EditOverlay> overlay_;
  std::unique_ptr<RowGroupReader> reader_;
  /// The filters that the file did not apply.
  std::optional<RowFilter> filter_;
  Vector row_ids_{LogicalType::UBIGINT};
  DataChunk rows_;
};

/// Visits every row of `table` that `request` selects.
void scan_table(Workspace& workspace, const TableVersion& table, ScanRequest request,
                const std::function<void(DataChunk&)>& visit);

}  // namespace lakelet

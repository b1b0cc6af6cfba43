// Writes that name their rows by `_row_id`, and come in any number of calls.
#pragma once

#include "columnar/row_source.h"
#include "index/scratch_runs.h"
#include "query/schema_changes.h"

namespace lakelet {

/// Appends, patches and deletes a table's rows. Each call sees the effect of the earlier ones.
class RowWriter {
 public:
  RowWriter(Session& session, std::string name);

  void append(RowSource& rows);
  void patch(RowSource& rows);
  void erase(std::span<const RowId> ids);
  void finish();

  /// Whether a call failed after a part of its rows had been taken, or lost the rows of earlier ones.
  bool is_broken() const { return is_finishing_ || (appended_ && appended_->inserted() != whole_rows_); }

 private:
  void settle_columns(const Fields& data);

  Session& session_;
  std::string name_;
  std::uint64_t whole_rows_ = 0;
  bool is_finishing_ = false;
  /// Appends that follow each other are one change, and so share their files.
  std::optional<ChangeWriter> appended_;
};

/// Fills nullable columns, adding those that the table lacks.
class ColumnFiller {
 public:
  ColumnFiller(Session& session, const std::string& name, const Fields& columns);

  void write(RowSource& rows);
  void finish();

  /// Whether a call failed after a part of its rows had been taken.
  bool is_broken() const { return is_writing_; }

 private:
  void write_files(const Index& values, const RowIdSet& rows);
  void write_patches(const Index& values, const RowIdSet& rows);

  Session& session_;
  Relation table_;
  SchemaEditor editor_;
  Fields fields_;
  bool are_new_ = true;
  bool is_writing_ = false;
  ScratchWorkspace scratch_;
  /// The values written so far, as the entries of an edit run.
  Sorter values_;
  std::map<FieldId, RowIdSet> written_;
};

}  // namespace lakelet

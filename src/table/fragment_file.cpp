#include "table/fragment_file.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "base/errors.h"
#include "columnar/packed_file.h"
#include "columnar/parquet/parquet_file.h"
#include "store/prefetch.h"

namespace lakelet {
namespace {

std::unique_ptr<ColumnFile> open_file(Workspace& workspace, const Fragment& fragment) {
  return fragment.format == FragmentFormat::parquet ? open_parquet(workspace, fragment.file, fragment.adopted)
                                                    : open_packed(workspace, fragment.file, fragment.rows);
}

/// Reads some fields of an added file at the positions that the fragment's own file gives.
class AddedReader {
 public:
  AddedReader(std::unique_ptr<ColumnFile> file, Fields fields, std::vector<idx_t> columns)
      : file_(std::move(file)), fields_(std::move(fields)), columns_(std::move(columns)) {}

  /// Positions ascend, from call to call too.
  void fill(const std::uint64_t* positions, DataChunk& rows) {
    for (idx_t i = 0; i < columns_.size(); ++i) rows.data[columns_[i]].Reference(Vector(fields_[i].type));
    for (idx_t done = 0; done < rows.size();) {
      while (positions[done] >= end_) advance(positions[done]);
      SelectionVector picked(rows.size());
      idx_t count = 0;
      for (; done + count < rows.size() && positions[done + count] < end_; ++count) {
        picked.set_index(count, positions[done + count] - (end_ - chunk_->size()));
      }
      for (idx_t i = 0; i < columns_.size(); ++i) {
        duckdb::VectorOperations::Copy(chunk_->data[i], rows.data[columns_[i]], picked, count, 0, done);
      }
      done += count;
    }
  }

 private:
  void advance(std::uint64_t position) {
    const std::vector<std::uint64_t>& starts = file_->row_group_starts();
    if (!reader_ || position >= starts[row_group_ + 1]) {
      row_group_ = static_cast<std::size_t>(std::ranges::upper_bound(starts, position) - starts.begin()) - 1;
      ColumnFilters none;
      reader_ = file_->read(row_group_, fields_, none);
      end_ = starts[row_group_];
    }
    chunk_ = reader_->next();
    invariant(chunk_ != nullptr, "added columns have a row for each of their fragment's");
    end_ += chunk_->size();
  }

  std::unique_ptr<ColumnFile> file_;
  Fields fields_;
  std::vector<idx_t> columns_;
  std::size_t row_group_ = 0;
  std::unique_ptr<RowGroupReader> reader_;
  DataChunk* chunk_ = nullptr;
  /// The position after `chunk_`.
  std::uint64_t end_ = 0;
};

class JoinedReader final : public RowGroupReader {
 public:
  JoinedReader(std::unique_ptr<RowGroupReader> own, std::vector<AddedReader> added)
      : own_(std::move(own)), added_(std::move(added)) {}

  DataChunk* next() override {
    DataChunk* own = own_->next();
    if (own == nullptr) return nullptr;
    rows_.data.clear();
    for (Vector& column : own->data) rows_.data.emplace_back(column);
    rows_.SetCardinality(own->size());
    for (AddedReader& added : added_) added.fill(flat_values<std::uint64_t>(rows_.data.back(), rows_.size()), rows_);
    return &rows_;
  }

 private:
  std::unique_ptr<RowGroupReader> own_;
  std::vector<AddedReader> added_;
  DataChunk rows_;
};

class JoinedFile final : public ColumnFile {
 public:
  JoinedFile(Workspace& workspace, const Fragment& fragment)
      : workspace_(workspace), fragment_(fragment), own_(open_file(workspace, fragment)) {}

  const std::vector<std::uint64_t>& row_group_starts() const override { return own_->row_group_starts(); }

  // The fragment's own file lacks the added fields, so it gives NULLs for them and leaves their filters.
  std::unique_ptr<RowGroupReader> read(std::size_t row_group, const Fields& fields,
                                       ColumnFilters& filters) const override {
    return join(own_->read(row_group, fields, filters), fields);
  }

  std::unique_ptr<RowGroupReader> pick(std::size_t row_group, const Fields& fields,
                                       const std::vector<std::uint64_t>& rows) const override {
    std::unique_ptr<RowGroupReader> own = own_->pick(row_group, fields, rows);
    return own ? join(std::move(own), fields) : nullptr;
  }

  void announce_pick(std::size_t row_group, const Fields& fields, const std::vector<std::uint64_t>& rows,
                     Prefetch& prefetch) const override {
    own_->announce_pick(row_group, fields, rows, prefetch);
  }

 private:
  std::unique_ptr<RowGroupReader> join(std::unique_ptr<RowGroupReader> own, const Fields& fields) const {
    std::vector<AddedReader> added;
    for (const AddedColumns& columns : fragment_.added_columns) {
      Fields wanted;
      std::vector<idx_t> places;
      for (idx_t i = 0; i < fields.size(); ++i) {
        if (!contains(columns.fields, fields[i].id)) continue;
        wanted.push_back(fields[i]);
        places.push_back(i);
      }
      if (!wanted.empty()) added.emplace_back(open_file(workspace_, *columns.file), wanted, places);
    }
    return std::make_unique<JoinedReader>(std::move(own), std::move(added));
  }

  Workspace& workspace_;
  const Fragment& fragment_;
  std::unique_ptr<ColumnFile> own_;
};

}  // namespace

void announce_opening(Workspace& workspace, const Fragment& fragment, Prefetch& prefetch) {
  if (!prefetch.is_useful()) return;
  if (fragment.format == FragmentFormat::parquet) return announce_parquet(workspace, fragment.file, prefetch);
  // Where a packed file's columns lie is not known yet, but all of it is small.
  prefetch.add(fragment.file.data);
  prefetch.add(fragment.file.checksums.extent);
}

std::unique_ptr<ColumnFile> open_fragment(Workspace& workspace, const Fragment& fragment) {
  if (fragment.added_columns.empty()) return open_file(workspace, fragment);
  return std::make_unique<JoinedFile>(workspace, fragment);
}

}  // namespace lakelet

#include "table/added_columns.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <mutex>
#include <numeric>

#include "columnar/row_encoder.h"
#include "index/sorter.h"
#include "table/blobs.h"
#include "table/fragment_writer.h"

namespace lakelet {
namespace {

/// Writes values by their position in a fragment, and NULLs between them.
class AlignedWriter {
 public:
  AlignedWriter(Workspace& workspace, const Fields& fields)
      : fields_(fields), writer_(workspace, fields, {.one_file = true}) {}

  void write(DataChunk& values, const std::uint64_t* positions) {
    // A NULL goes after the values, and a selection picks among them.
    const idx_t count = values.size();
    BorrowedChunk padded(count + 1);
    for (idx_t i = 0; i < fields_.size(); ++i) {
      Vector& column = padded.data.emplace_back(fields_[i].type, count + 1);
      if (count != 0) duckdb::VectorOperations::Copy(values.data[i], column, count, 0, 0);
      FlatVector::SetNull(column, count, true);
    }
    write_until(count == 0 ? *positions : positions[count - 1] + 1, padded, {positions, count});
  }

  FragmentPtr finish(std::uint64_t rows) {
    BorrowedChunk none(0);
    write(none, &rows);
    return writer_.finish().at(0);
  }

 private:
  void write_until(std::uint64_t end, DataChunk& padded, std::span<const std::uint64_t> positions) {
    for (idx_t taken = 0; written_ < end;) {
      BorrowedChunk rows(std::min<std::uint64_t>(end - written_, chunk_rows));
      SelectionVector picked(rows.size());
      for (idx_t row = 0; row < rows.size(); ++row) {
        picked.set_index(row,
                         taken < positions.size() && positions[taken] == written_ + row ? taken++ : positions.size());
      }
      for (Vector& column : padded.data) rows.data.emplace_back(column, picked, rows.size());
      auto* numbers = FlatVector::GetData<RowId>(rows.data.emplace_back(LogicalType::UBIGINT, rows.size()));
      std::iota(numbers, numbers + rows.size(), written_);
      writer_.append(rows);
      written_ += rows.size();
    }
  }

  const Fields& fields_;
  FragmentWriter writer_;
  std::uint64_t written_ = 0;
};

FragmentPtr write_for(Workspace& workspace, const FragmentPtr& fragment, const Index& edits, const NewColumns& columns,
                      const ComputeColumns& compute, BlobUses& blobs) {
  AlignedWriter writer(workspace, columns.fields);
  Fields read = columns.inputs;
  read.push_back(position_field());
  TableScan(workspace, {fragment}, edits, {.fields = read}).for_each([&](DataChunk& rows) {
    BorrowedChunk inputs(rows, columns.inputs.size());
    inputs.add(rows.data.back());
    DataChunk& values = compute(inputs);
    note_blob_uses(workspace, columns.fields, values, blobs);
    writer.write(values, flat_values<std::uint64_t>(rows.data[columns.inputs.size()], rows.size()));
  });
  return writer.finish(fragment->rows);
}

}  // namespace

void write_added_columns(Workspace& workspace, const Fragments& fragments, const Index& edits,
                         const NewColumns& columns, Change& change) {
  std::mutex mutex;
  std::atomic<std::size_t> next = 0;
  const auto work = [&](std::size_t /*thread*/) {
    try {
      const ComputeColumns compute = columns.make_compute();
      for (std::size_t i = next++; i < fragments.size(); i = next++) {
        BlobUses blobs;
        FragmentPtr file = write_for(workspace, fragments[i], edits, columns, compute, blobs);
        const std::scoped_lock lock(mutex);
        change.added_columns.emplace(fragments[i]->id(), AddedColumns{ids_of(columns.fields), std::move(file)});
        change.blobs.merge(blobs);
      }
    } catch (...) {
      next = fragments.size();
      throw;
    }
  };
  workspace.threads.for_each(std::min(workspace.threads.count(), fragments.size()), workspace.cancellation, work);
}

ChangePtr rebase_added_columns(Workspace& workspace, const ChangePtr& change, const TableVersion& seen,
                               const TableVersion& latest) {
  if (change->added_columns.empty()) return change;
  Change rebased = *change;
  rebased.added_columns.clear();
  for (const FragmentPtr& fragment : latest.fragments) {
    const auto kept = change->added_columns.find(fragment->id());
    if (kept != change->added_columns.end()) rebased.added_columns.insert(*kept);
  }
  if (rebased.added_columns.size() == change->added_columns.size()) return change;

  TableVersion moved = seen;
  apply_change(*change, moved);
  std::erase_if(moved.fragments, [&](const FragmentPtr& fragment) {
    return !change->added_columns.contains(fragment->id()) || rebased.added_columns.contains(fragment->id());
  });
  rebased.patched_fields = change->added_columns.begin()->second.fields;
  rebased.patched = 0;
  const Fields fields = change->schema->select(rebased.patched_fields);
  Sorter patches(workspace, MergeRule::latest);
  ByteBuffer key;
  ByteBuffer value;
  // An earlier rebase may have left patches already.
  if (change->edits) {
    IndexCursor earlier(workspace, {change->edits}, MergeRule::latest);
    for (earlier.scan_all(); earlier.valid(); earlier.next()) patches.add(earlier.entry());
    rebased.patched = change->patched;
  }
  scan_table(workspace, moved, {.fields = fields}, [&](DataChunk& rows) {
    const RowEncoder encoder(rows, fields.size(), Equality::exact);
    const RowId* ids = row_ids_of(rows);
    for (idx_t row = 0; row < rows.size(); ++row, ++rebased.patched) {
      for (idx_t column = 0; column < fields.size(); ++column) {
        write_edit_key(fields[column].id, ids[row], key);
        value.clear();
        encoder.column(column).encode(row, value);
        patches.add({key.view(), value.view(), 1});
      }
    }
  });
  rebased.edits = patches.write_run(KeyEnding::row_id);
  if (!rebased.edits) rebased.patched_fields.clear();
  return std::make_shared<const Change>(std::move(rebased));
}

}  // namespace lakelet

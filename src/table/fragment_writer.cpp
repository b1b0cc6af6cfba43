#include "table/fragment_writer.h"

#include "base/errors.h"
#include "columnar/row_encoder.h"

namespace lakelet {

void add_statistics(const Fields& fields, DataChunk& rows, Fragment& fragment) {
  for (idx_t i = 0; i < fields.size(); ++i) {
    if (Statistics::kept_for(fields[i].type)) fragment.statistics[fields[i].id].add(rows.data[i], rows.size());
  }
}

Partition partition_of(DataChunk& rows, idx_t row, const Fields& fields, const FieldIds& partition_by) {
  Partition partition;
  for (const idx_t column : positions_of(partition_by, fields)) {
    ByteBuffer value;
    ValueEncoder(rows.data[column], rows.size(), Equality::exact).encode(row, value);
    partition.emplace(fields[column].id, value.view());
  }
  return partition;
}

FragmentWriter::FragmentWriter(Workspace& workspace, const Fields& fields, FragmentStyle style)
    : workspace_(workspace),
      fields_(fields),
      stored_fields_(style.row_ids == RowIds::consecutive ? fields : with_row_id(fields)),
      style_(std::move(style)) {}

void FragmentWriter::follow_partition(DataChunk& rows) {
  Partition partition = partition_of(rows, 0, fields_, style_.partition_by);
  if (partition != partition_) finish_fragment();
  partition_ = std::move(partition);
}

void FragmentWriter::note_row_ids(std::span<const RowId> ids) {
  const auto [least, greatest] = std::ranges::minmax(ids);
  fragment_.ids_ascend = fragment_.ids_ascend && least >= fragment_.last_row_id && std::ranges::is_sorted(ids);
  fragment_.first_row_id = fragment_.rows == 0 ? least : std::min(fragment_.first_row_id, least);
  fragment_.last_row_id = std::max(fragment_.last_row_id, greatest);
  fragment_.rows += ids.size();
}

void FragmentWriter::append(DataChunk& rows) {
  constexpr std::size_t most_packed_bytes = 2 << 20;
  if (rows.size() == 0) return;
  workspace_.cancellation.check();
  follow_partition(rows);
  const bool outgrows_packing = finished_.empty() && style_.least_rows > workspace_.tuning.packed_rows;
  if (fragment_.rows == 0 && !style_.finished && !outgrows_packing) packed_.emplace(stored_fields_);
  const std::span ids(row_ids_of(rows), rows.size());
  note_row_ids(ids);

  if (!packed_) {
    append_parquet(rows);
  } else {
    packed_->append(rows);
    if (style_.row_ids == RowIds::listed) row_group_ids_.add_all(ids);
    if (fragment_.rows <= workspace_.tuning.packed_rows && packed_->size_bytes() <= most_packed_bytes) return;
    row_group_ids_ = {};
    packed_->replay([&](DataChunk& earlier) { append_parquet(earlier); });
    packed_.reset();
  }
  if (fragment_.rows >= workspace_.tuning.fragment_rows && !style_.one_file) finish_fragment();
}

void FragmentWriter::append_parquet(DataChunk& rows) {
  const bool takes_new_rows = style_.row_ids == RowIds::consecutive && !style_.finished && !style_.one_file;
  if (!parquet_) parquet_.emplace(workspace_, stored_fields_, takes_new_rows && finished_.empty());
  add_statistics(fields_, rows, fragment_);
  if (style_.row_ids == RowIds::listed) {
    row_group_ids_.add_all({flat_values<RowId>(rows.data[fields_.size()], rows.size()), rows.size()});
  }
  if (parquet_->append(rows)) finish_row_id_set();
}

void FragmentWriter::finish_row_id_set() {
  if (!row_group_ids_.empty()) std::exchange(row_group_ids_, {}).write(row_id_sets_);
}

void FragmentWriter::finish_fragment() {
  if (fragment_.rows == 0) return;
  if (style_.row_ids == RowIds::consecutive) {
    invariant(fragment_.ids_ascend && fragment_.last_row_id - fragment_.first_row_id + 1 == fragment_.rows,
              "new row ids are consecutive");
  } else {
    fragment_.row_id_base = first_provisional_row_id;
  }
  finish_row_id_set();
  if (!row_id_sets_.empty()) fragment_.row_id_sets = workspace_.staging.write(row_id_sets_.view(), ".ids");
  row_id_sets_.clear();
  fragment_.partition = partition_;
  fragment_.clustered = style_.finished;
  fragment_.format = packed_ ? FragmentFormat::packed : FragmentFormat::parquet;
  if (!packed_) fragment_.written_fields = fingerprint_of(fields_);
  fragment_.file = packed_ ? packed_->finish(workspace_.staging) : parquet_->finish();
  packed_.reset();
  parquet_.reset();
  finished_.push_back(std::make_shared<const Fragment>(std::exchange(fragment_, {})));
}

Fragments FragmentWriter::finish() {
  finish_fragment();
  return std::move(finished_);
}

}  // namespace lakelet

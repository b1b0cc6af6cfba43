#include "table/fragment_writer.h"

#include "base/errors.h"

namespace lakelet {

FragmentWriter::FragmentWriter(Workspace& workspace, const Fields& fields, RowIds row_ids)
    : workspace_(workspace),
      stored_fields_(row_ids == RowIds::stored ? with_row_id(fields) : fields),
      row_ids_(row_ids),
      packed_(stored_fields_) {}

void FragmentWriter::append(DataChunk& rows) {
  constexpr std::size_t most_packed_bytes = 2 << 20;
  if (rows.size() == 0) return;
  workspace_.cancellation.check();
  const auto [least, greatest] = std::ranges::minmax(std::span(row_ids_of(rows), rows.size()));
  fragment_.first_row_id = fragment_.rows == 0 ? least : std::min(fragment_.first_row_id, least);
  fragment_.last_row_id = std::max(fragment_.last_row_id, greatest);
  fragment_.rows += rows.size();

  if (!packed_) {
    append_parquet(rows);
  } else {
    packed_->append(rows);
    if (fragment_.rows <= workspace_.tuning.packed_rows && packed_->size_bytes() <= most_packed_bytes) return;
    packed_->replay([&](DataChunk& earlier) { append_parquet(earlier); });
    packed_.reset();
  }
  if (fragment_.rows >= workspace_.tuning.fragment_rows) finish_fragment();
}

void FragmentWriter::append_parquet(DataChunk& rows) {
  if (!parquet_) parquet_.emplace(workspace_, stored_fields_);
  for (idx_t i = 0; i < stored_fields_.size(); ++i) {
    const Field& field = stored_fields_[i];
    if (field.id != row_id_field().id && Statistics::kept_for(field.type)) {
      fragment_.statistics[field.id].add(rows.data[i], rows.size());
    }
  }
  parquet_->append(rows);
}

void FragmentWriter::finish_fragment() {
  if (fragment_.rows == 0) return;
  if (row_ids_ == RowIds::stored) {
    fragment_.row_id_base = first_provisional_row_id;
  } else {
    invariant(fragment_.last_row_id - fragment_.first_row_id + 1 == fragment_.rows, "new row ids are consecutive");
  }
  fragment_.format = packed_ ? FragmentFormat::packed : FragmentFormat::parquet;
  fragment_.file = packed_ ? packed_->finish(workspace_.staging) : parquet_->finish();
  parquet_.reset();
  finished_.push_back(std::make_shared<const Fragment>(std::exchange(fragment_, {})));
}

Fragments FragmentWriter::finish() {
  finish_fragment();
  return std::move(finished_);
}

}  // namespace lakelet

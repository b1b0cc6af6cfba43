#include "dataflow/state/hashed_rows.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "dataflow/state/keyed_input.h"

namespace lakelet {
namespace {

/// Calls `visit(row, value)` for each value of an integer column that is not NULL. Returns false for any other column.
template <class Visit>
bool for_each_integer(Vector& column, idx_t rows, Visit visit) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  const auto run = [&]<class T>(const T* values) {
    for (idx_t row = 0; row < rows; ++row) {
      const idx_t index = format.sel->get_index(row);
      if (format.validity.RowIsValid(index)) visit(row, std::int64_t{values[index]});
    }
    return true;
  };
  const PhysicalType type = column.GetType().InternalType();
  if (type == PhysicalType::INT32) return run(reinterpret_cast<const std::int32_t*>(format.data));
  return type == PhysicalType::INT64 && run(reinterpret_cast<const std::int64_t*>(format.data));
}

}  // namespace

HashedRows::HashedRows(Workspace& workspace, const Node& join, std::size_t side)
    : types_(join.inputs[side].types),
      key_size_(std::get<JoinNode>(join.operation).key.size()),
      is_left_(side == 0),
      pads_(is_left_ ? std::get<JoinNode>(join.operation).keeps_right : std::get<JoinNode>(join.operation).keeps_left),
      reservation_(workspace.memory, workspace.tuning.buffer_bytes) {}

std::unique_ptr<HashedRows> HashedRows::load(Workspace& workspace, const Node& join, std::size_t side,
                                             const RunPtr& run) {
  auto rows = std::make_unique<HashedRows>(workspace, join, side);
  // A sorted join gives one form for keys that SQL calls equal, and the rows that pass here keep their own.
  const std::span key(rows->types_.data(), rows->key_size_);
  const bool has_plain_values = std::ranges::none_of(rows->types_, &LogicalType::IsNested);
  if (!has_plain_values || !std::ranges::all_of(key, has_one_equality)) return nullptr;
  constexpr std::uint64_t most_value_bytes = 16;
  constexpr std::uint64_t overhead_bytes = 56;
  const std::uint64_t count = run ? run->entries() : 0;
  const std::uint64_t bytes =
      (run ? 2 * run->size_bytes() : 0) + count * (rows->types_.size() * most_value_bytes + overhead_bytes);
  if (bytes > 16 * workspace.tuning.sort_bytes || !rows->reservation_.covers(bytes)) return nullptr;
  rows->add_rows(workspace, run, count);
  rows->number_keys();
  return rows;
}

void HashedRows::add_rows(Workspace& workspace, const RunPtr& run, std::size_t count) {
  for (const LogicalType& type : types_) FlatVector::SetNull(columns_.emplace_back(type, count + 1), count, true);
  emit_run(workspace, run, types_, [&](DataChunk& rows, const Weight* weights) {
    for (std::size_t i = 0; i < columns_.size(); ++i)
      duckdb::VectorOperations::Copy(rows.data[i], columns_[i], rows.size(), 0, weights_.size());
    weights_.insert(weights_.end(), weights, weights + rows.size());
  });
  weights_.push_back(1);
}

void HashedRows::number_keys() {
  const auto count = static_cast<std::uint32_t>(weights_.size() - 1);
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  const auto widen = [&](idx_t /*row*/, std::int64_t key) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  };
  constexpr Int128 most_gaps = 8;
  if (key_size_ == 1 && count != 0 && for_each_integer(columns_[0], count, widen) &&
      Int128{greatest} - least < most_gaps * count) {
    least_key_ = least;
    dense_keys_.assign(static_cast<std::size_t>(greatest - least) + 1, no_key);
    for_each_integer(columns_[0], count, [&](idx_t row, std::int64_t key) {
      std::uint32_t& number = dense_keys_[static_cast<std::size_t>(key - least)];
      if (number != no_key) return;
      number = static_cast<std::uint32_t>(starts_.size());
      starts_.push_back(static_cast<std::uint32_t>(row));
    });
  } else {
    std::vector<ValueEncoder> encoders;
    for (std::size_t i = 0; i < key_size_; ++i) encoders.emplace_back(columns_[i], count, Equality::sql);
    ByteBuffer key;
    for (std::uint32_t row = 0; row < count; ++row) {
      key.clear();
      for (const ValueEncoder& encoder : encoders) encoder.encode(row, key);
      if (keys_.number(key.view()) == starts_.size()) starts_.push_back(row);
    }
  }
  starts_.push_back(count);
}

void HashedRows::find_keys(DataChunk& rows, std::uint32_t* numbers) const {
  std::fill_n(numbers, rows.size(), no_key);
  const auto find_dense = [&](idx_t row, std::int64_t key) {
    const std::uint64_t place = static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(least_key_);
    if (place < dense_keys_.size()) numbers[row] = dense_keys_[place];
  };
  if (!dense_keys_.empty()) {
    invariant(for_each_integer(rows.data[0], rows.size(), find_dense), "both sides of a join have keys of one type");
    return;
  }
  const RowEncoder encoder(rows, key_size_, Equality::sql);
  ByteBuffer key;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    numbers[row] = keys_.find(key.view()).value_or(no_key);
  }
}

void HashedRows::probe(DataChunk& rows, const Weight* weights, const ChangeSink& sink) const {
  std::vector<std::uint32_t> numbers(rows.size());
  find_keys(rows, numbers.data());
  SelectionVector theirs(chunk_rows);
  SelectionVector ours(chunk_rows);
  std::vector<Weight> products(chunk_rows);
  idx_t count = 0;
  bool is_each_row_once = true;
  const auto flush = [&] {
    BorrowedChunk joined(count);
    const auto add_ours = [&] {
      for (const Vector& column : columns_) joined.data.emplace_back(column, ours, count);
    };
    if (is_left_) add_ours();
    for (Vector& column : rows.data)
      is_each_row_once&& count == rows.size() ? joined.add(column)
                                              : void(joined.data.emplace_back(column, theirs, count));
    if (!is_left_) add_ours();
    sink(joined, products.data());
    count = 0;
  };
  const auto padding = static_cast<std::uint32_t>(weights_.size() - 1);
  for (idx_t row = 0; row < rows.size(); ++row) {
    const std::uint32_t number = numbers[row];
    if (number == no_key && !pads_) continue;
    const std::uint32_t end = number == no_key ? padding + 1 : starts_[number + 1];
    for (std::uint32_t partner = number == no_key ? padding : starts_[number]; partner < end; ++partner) {
      if (count == chunk_rows) flush();
      is_each_row_once = is_each_row_once && count == row;
      theirs.set_index(count, row);
      ours.set_index(count, partner);
      products[count++] = multiply_weights(weights[row], weights_[partner]);
    }
  }
  if (count != 0) flush();
}

}  // namespace lakelet

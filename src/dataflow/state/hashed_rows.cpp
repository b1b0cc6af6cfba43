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

constexpr std::uint64_t most_value_bytes = 16;

std::uint64_t most_bytes_for(const Index& runs, const Types& types) {
  constexpr std::uint64_t overhead_bytes = 56;
  std::uint64_t bytes = entries_in(runs) * (types.size() * most_value_bytes + overhead_bytes);
  for (const RunPtr& run : runs) bytes += 2 * run->size_bytes();
  return bytes;
}

/// How often some runs have been probed since they were last loaded.
struct ProbeCount {
  mutable std::atomic<std::uint64_t> probes = 0;
};

}  // namespace

void HashedRows::Column::drop_repeats() {
  const idx_t count = values->size.GetIndex();
  const ValueEncoder encoder(values->data, count, Equality::exact);
  KeyNumbers distinct;
  std::vector<std::uint16_t> numbers(count);
  std::vector<duckdb::sel_t> first_rows;
  ByteBuffer value;
  for (idx_t row = 0; row < count; ++row) {
    value.clear();
    encoder.encode(row, value);
    const std::uint32_t number = distinct.number(value.view());
    if (number > UINT16_MAX) return;
    if (number == first_rows.size()) first_rows.push_back(static_cast<duckdb::sel_t>(row));
    numbers[row] = static_cast<std::uint16_t>(number);
  }
  auto fewer = duckdb::DictionaryVector::CreateReusableDictionary(values->data.GetType(), first_rows.size());
  duckdb::VectorOperations::Copy(values->data, fewer->data, SelectionVector(first_rows.data()), first_rows.size(), 0,
                                 0);
  values = std::move(fewer);
  places = std::move(numbers);
}

Vector HashedRows::Column::select(const SelectionVector& rows, idx_t count) const {
  SelectionVector selected = places.empty() ? rows : SelectionVector(count);
  for (idx_t i = 0; i < count && !places.empty(); ++i) selected.set_index(i, places[rows.get_index(i)]);
  Vector column(values->data.GetType(), nullptr);
  column.Dictionary(values, selected);
  return column;
}

HashedRows::HashedRows(Workspace& workspace, const Node& join, std::size_t side)
    : types_(join.inputs[side].types),
      key_size_(std::get<JoinNode>(join.operation).key.size()),
      is_left_(side == 0),
      pads_(std::get<JoinNode>(join.operation).keeps(1 - side)),
      reservation_(workspace.memory, workspace.tuning.buffer_bytes) {}

std::unique_ptr<HashedRows> HashedRows::load(Workspace& workspace, const Node& join, std::size_t side,
                                             const Index& runs) {
  auto rows = std::make_unique<HashedRows>(workspace, join, side);
  // A sorted join gives one form for keys that SQL calls equal, and the rows that pass here keep their own.
  const std::span key(rows->types_.data(), rows->key_size_);
  const bool has_plain_values = std::ranges::none_of(rows->types_, &LogicalType::IsNested);
  if (!has_plain_values || !std::ranges::all_of(key, has_one_equality)) return nullptr;
  const std::uint64_t bytes = most_bytes_for(runs, rows->types_);
  if (bytes > 16 * workspace.tuning.sort_bytes || !rows->reservation_.covers(bytes)) return nullptr;
  rows->add_rows(workspace, runs);
  rows->number_keys();
  workspace.threads.for_each(rows->columns_.size() - rows->key_size_, workspace.cancellation,
                             [&](std::size_t i) { rows->columns_[rows->key_size_ + i].drop_repeats(); });
  return rows;
}

std::shared_ptr<const HashedRows> HashedRows::find_cached(Dataflow& flow, const Node& join, std::size_t side,
                                                          const Index& runs, std::uint64_t probes) {
  // Loading this many rows takes as long as one probe of the runs.
  constexpr std::uint64_t rows_a_probe = 4;
  // This bounds what a refresh may read beyond its change.
  constexpr std::uint64_t most_rows_a_probe = 128;
  Workspace& workspace = flow.workspace;
  const std::uint64_t count = entries_in(runs);
  const Types& types = join.inputs[side].types;
  if (count > probes * most_rows_a_probe || most_bytes_for(runs, types) > workspace.tuning.sort_bytes / 2)
    return nullptr;
  ByteBuffer contents;
  for (const RunPtr& run : runs) contents.append_fixed(run->identity());
  const Checksum identity = checksum(contents.view());
  const auto& kind = std::get<JoinNode>(join.operation);
  const std::uint64_t manner = kind.key.size() * 4 + side * 2 + (kind.keeps(1 - side) ? 1 : 0);
  if (const auto cached = workspace.cache.find<HashedRows>(identity, manner))
    return cached->types_ == types ? cached : nullptr;

  auto probed = workspace.cache.find<ProbeCount>(identity, manner);
  if (!probed) workspace.cache.insert(identity, manner, probed = std::make_shared<const ProbeCount>(), 0);
  probed->probes += probes;
  if (probed->probes * rows_a_probe < count) return nullptr;
  probed->probes = 0;
  const std::shared_ptr<HashedRows> loaded = load(workspace, join, side, runs);
  if (!loaded) return nullptr;
  flow.rows_read += count;
  loaded->reservation_.release();
  std::size_t bytes = loaded->size_bytes();
  for (const RunPtr& run : runs) bytes += run->size_bytes();
  workspace.cache.insert<HashedRows>(identity, manner, loaded, bytes);
  return loaded;
}

// It leaves out long texts, which take no more than they do in the runs.
std::size_t HashedRows::size_bytes() const {
  std::size_t bytes = keys_.size_bytes() + weights_.capacity() * sizeof(Weight) +
                      (starts_.capacity() + dense_keys_.size()) * sizeof(std::uint32_t);
  for (const Column& column : columns_)
    bytes += column.values->size.GetIndex() * most_value_bytes + column.places.size() * sizeof(std::uint16_t);
  return bytes;
}

void HashedRows::add_rows(Workspace& workspace, const Index& runs) {
  for (const LogicalType& type : types_)
    columns_.push_back({duckdb::DictionaryVector::CreateReusableDictionary(type, entries_in(runs) + 1)});
  emit_runs(workspace, runs, types_, [&](DataChunk& rows, const Weight* weights) {
    for (std::size_t i = 0; i < columns_.size(); ++i)
      duckdb::VectorOperations::Copy(rows.data[i], columns_[i].values->data, rows.size(), 0, weights_.size());
    weights_.insert(weights_.end(), weights, weights + rows.size());
  });
  weights_.push_back(1);
  // Some of the runs' entries may have cancelled.
  for (Column& column : columns_) {
    column.values->size = weights_.size();
    FlatVector::SetNull(column.values->data, weights_.size() - 1, true);
  }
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
  if (key_size_ == 1 && count != 0 && for_each_integer(columns_[0].values->data, count, widen) &&
      Int128{greatest} - least < most_gaps * count) {
    least_key_ = least;
    dense_keys_.assign(static_cast<std::size_t>(greatest - least) + 1, no_key);
    for_each_integer(columns_[0].values->data, count, [&](idx_t row, std::int64_t key) {
      std::uint32_t& number = dense_keys_[static_cast<std::size_t>(key - least)];
      if (number != no_key) return;
      number = static_cast<std::uint32_t>(starts_.size());
      starts_.push_back(static_cast<std::uint32_t>(row));
    });
  } else {
    std::vector<ValueEncoder> encoders;
    for (std::size_t i = 0; i < key_size_; ++i) encoders.emplace_back(columns_[i].values->data, count, Equality::sql);
    ByteBuffer key;
    for (std::uint32_t row = 0; row < count; ++row) {
      key.clear();
      for (const ValueEncoder& encoder : encoders) encoder.encode(row, key);
      if (keys_.number(key.view()) == starts_.size()) starts_.push_back(row);
    }
  }
  has_unique_keys_ = starts_.size() == count && std::ranges::count(weights_, 1) == std::ssize(weights_);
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
      for (const Column& column : columns_) joined.data.push_back(column.select(ours, count));
    };
    if (is_left_) add_ours();
    for (Vector& column : rows.data) {
      joined.add(column);
      if (!is_each_row_once || count != rows.size()) joined.data.back().Slice(theirs, count);
    }
    if (!is_left_) add_ours();
    sink(joined, products.data());
    count = 0;
  };
  const auto add_pair = [&](idx_t row, std::uint32_t partner, Weight weight) {
    if (count == chunk_rows) flush();
    is_each_row_once = is_each_row_once && count == row;
    theirs.set_index(count, row);
    ours.set_index(count, partner);
    products[count++] = weight;
  };
  const auto padding = static_cast<std::uint32_t>(weights_.size() - 1);
  for (idx_t row = 0; row < rows.size(); ++row) {
    const std::uint32_t number = numbers[row];
    if (number == no_key) {
      if (pads_) add_pair(row, padding, weights[row]);
    } else if (has_unique_keys_) {
      add_pair(row, number, weights[row]);
    } else {
      for (std::uint32_t partner = starts_[number]; partner < starts_[number + 1]; ++partner)
        add_pair(row, partner, multiply_weights(weights[row], weights_[partner]));
    }
  }
  if (count != 0) flush();
}

}  // namespace lakelet

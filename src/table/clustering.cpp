#include "table/clustering.h"

#include <duckdb/common/types/hash.hpp>

#include "columnar/row_encoder.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// The number of bits that makes the curve's cells slightly smaller than row groups.
unsigned default_bits(const Tuning& tuning, const Fragments& fragments) {
  std::map<Partition, std::uint64_t> rows_by_partition;
  std::uint64_t most_rows = 0;
  for (const FragmentPtr& one : fragments)
    most_rows = std::max(most_rows, rows_by_partition[one->partition] += one->rows);
  return std::max(static_cast<unsigned>(std::bit_width(most_rows / tuning.row_group_rows)), 1U);
}

std::vector<std::vector<Bytes>> sample_sorted(Workspace& workspace, const TableVersion& table,
                                              const Fragments& fragments, const Fields& fields) {
  constexpr std::uint64_t wanted_rows = 1 << 16;
  constexpr std::size_t most_value_bytes = 128;
  const std::uint64_t stride = 1 + rows_in(fragments) / wanted_rows;
  std::vector<std::vector<Bytes>> samples(fields.size());
  ByteBuffer value;
  TableScan(workspace, fragments, table.edits, {.fields = fields}).for_each([&](DataChunk& rows) {
    const RowEncoder encoder(rows, fields.size(), Equality::sql);
    const RowId* ids = row_ids_of(rows);
    for (idx_t row = 0; row < rows.size(); ++row) {
      // By a hash, since every nth row could fall in step with a pattern in the data.
      if (duckdb::MurmurHash64(ids[row]) % stride != 0) continue;
      for (idx_t column = 0; column < fields.size(); ++column) {
        value.clear();
        encoder.column(column).encode(row, value);
        samples[column].emplace_back(value.view().substr(0, most_value_bytes));
      }
    }
  });
  for (std::vector<Bytes>& sample : samples) std::ranges::sort(sample);
  return samples;
}

}  // namespace

// By the method of J. Skilling, "Programming the Hilbert curve" (2004).
UInt128 hilbert_index(std::span<std::uint64_t> coordinates, unsigned bits) {
  std::uint64_t& first = coordinates.front();
  for (unsigned level = bits - 1; level > 0; --level) {
    const std::uint64_t below = (std::uint64_t{1} << level) - 1;
    for (std::uint64_t& coordinate : coordinates) {
      const bool reflects = ((coordinate >> level) & 1) != 0;
      const std::uint64_t exchanged = reflects ? 0 : (first ^ coordinate) & below;
      coordinate ^= exchanged;
      first ^= reflects ? below : exchanged;
    }
  }
  // The interleaved bits are now the Gray code of the index.
  UInt128 index = 0;
  for (unsigned level = bits; level-- > 0;) {
    for (const std::uint64_t coordinate : coordinates) index = (index << 1) | ((index ^ (coordinate >> level)) & 1);
  }
  return index;
}

ClusterOrder::ClusterOrder(Workspace& workspace, const TableVersion& table, const Fragments& fragments)
    : columns_(positions_of(table.schema->cluster_by(), table.schema->fields)) {
  const Schema& schema = *table.schema;
  if (!schema.layout.interleave || columns_.size() < 2) return;
  const unsigned bits =
      schema.layout.cluster_bits != 0 ? schema.layout.cluster_bits : default_bits(workspace.tuning, fragments);
  bits_ = static_cast<unsigned>((bits + columns_.size() - 1) / columns_.size());
  for (const auto& sample : sample_sorted(workspace, table, fragments, schema.select(schema.cluster_by()))) {
    const std::uint64_t steps = std::min<std::uint64_t>(std::uint64_t{1} << bits_, sample.size());
    std::vector<Bytes>& quantiles = quantiles_.emplace_back();
    for (std::uint64_t step = 1; step < steps; ++step) quantiles.push_back(sample[step * sample.size() / steps]);
  }
}

std::uint64_t ClusterOrder::coordinate(std::size_t dimension, ByteView value) const {
  const std::vector<Bytes>& quantiles = quantiles_[dimension];
  const auto rank =
      static_cast<std::uint64_t>(std::upper_bound(quantiles.begin(), quantiles.end(), value) - quantiles.begin());
  return (rank << bits_) / (quantiles.size() + 1);
}

PartitionSorter::Order ClusterOrder::of(DataChunk& rows) const {
  struct Scratch {
    RowEncoder encoder;
    ByteBuffer value;
    std::vector<std::uint64_t> cell;
  };
  auto scratch = std::make_shared<Scratch>();
  scratch->encoder = RowEncoder(rows, columns_, Equality::sql);
  scratch->cell.resize(quantiles_.size());
  return [this, scratch](idx_t row, ByteBuffer& key) {
    auto& [encoder, value, cell] = *scratch;
    for (std::size_t dimension = 0; dimension < cell.size(); ++dimension) {
      value.clear();
      encoder.column(dimension).encode(row, value);
      cell[dimension] = coordinate(dimension, value.view());
    }
    if (!cell.empty()) encode_int128(static_cast<Int128>(hilbert_index(cell, bits_)), key);
    encoder.encode(row, key);
  };
}

}  // namespace lakelet

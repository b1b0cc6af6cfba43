#include "columnar/parquet/pages/encodings.h"

#include <array>

namespace lakelet {
namespace {

constexpr std::ptrdiff_t most_varint_bytes = 10;
constexpr std::size_t miniblock_values = 64;
constexpr std::size_t miniblocks = 4;
constexpr std::size_t block_values = miniblocks * miniblock_values;

void write_block(std::span<std::uint64_t> deltas, ByteBuffer& out) {
  std::int64_t least = INT64_MAX;
  for (const std::uint64_t delta : deltas) least = std::min(least, static_cast<std::int64_t>(delta));
  out.append_signed_varint(least);
  const std::size_t widths = out.size();
  std::fill_n(out.extend(miniblocks), miniblocks, 0);
  for (std::size_t first = 0; first < deltas.size(); first += miniblock_values) {
    const auto miniblock = deltas.subspan(first, std::min(miniblock_values, deltas.size() - first));
    std::uint64_t bits = 0;
    for (std::uint64_t& delta : miniblock) bits |= delta -= static_cast<std::uint64_t>(least);
    const auto width = static_cast<unsigned>(std::bit_width(bits));
    out.data()[widths + first / miniblock_values] = static_cast<char>(width);
    if (width != 0) pack_bits<std::uint64_t>(miniblock, miniblock_values, width, out);
  }
}

/// Adds up a miniblock's values from `first` up to `end`.
std::uint64_t sum_packed(const char* packed, std::size_t first, std::size_t end, unsigned width) {
  constexpr unsigned widest_in_place = 54;
  std::uint64_t sum = 0;
  if (width == 0) return sum;
  if (end - first != miniblock_values || width > widest_in_place) {
    for (std::size_t i = first; i < end; ++i) sum += unpack_bits(packed, i, width);
    return sum;
  }
  // Every eighth value starts at the same bit of its byte, so those are added where they lie and shifted once.
  for (std::size_t bit = 0; bit < std::size_t{8} * width; bit += width) {
    const std::uint64_t mask = ((std::uint64_t{1} << width) - 1) << (bit % 8);
    std::uint64_t alike = 0;
    for (std::size_t i = 0; i < miniblock_values / 8; ++i)
      alike += load<std::uint64_t>(packed + i * width + bit / 8) & mask;
    sum += alike >> (bit % 8);
  }
  return sum;
}

}  // namespace

void write_hybrid(std::span<const std::uint16_t> values, unsigned width, ByteBuffer& out) {
  // DuckDB unpacks this many at a time, and a shorter run saves too little.
  constexpr std::size_t step = 32;
  std::size_t written = 0;
  const auto pack_until = [&](std::size_t end) {
    if (end == written) return;
    const std::size_t groups = (end - written + 7) / 8;
    out.append_varint(groups * 2 + 1);
    pack_bits(values.subspan(written, end - written), groups * 8, width, out);
  };
  for (std::size_t first = 0; first < values.size();) {
    std::size_t end = first + 1;
    while (end < values.size() && values[end] == values[first]) ++end;
    if (end - first < step && end != values.size()) {
      first += step;
      continue;
    }
    pack_until(first);
    out.append_varint((end - first) * 2);
    pack_bits(values.subspan(first, 1), 1, width, out);
    first = written = end;
  }
  pack_until(values.size());
}

void HybridReader::next_run() {
  const std::uint64_t header = read_varint(next_);
  is_packed_ = header % 2 != 0;
  run_ = next_;
  first_ = end_;
  end_ += is_packed_ ? header / 2 * 8 : header / 2;
  next_ += is_packed_ ? header / 2 * width_ : (width_ + 7) / 8;
}

bool HybridReader::reaches(std::size_t index, const char* limit) const {
  HybridReader ahead = *this;
  while (index >= ahead.end_) {
    if (limit - ahead.next_ < most_varint_bytes) return false;
    ahead.next_run();
    if (index >= ahead.end_ && ahead.next_ > limit) return false;
  }
  const std::size_t values = ahead.is_packed_ ? index - ahead.first_ + 1 : 1;
  return std::cmp_less_equal((values * width_ + 7) / 8, limit - ahead.run_);
}

void write_deltas(std::span<const std::uint64_t> values, bool is_narrow, ByteBuffer& out) {
  out.append_varint(block_values);
  out.append_varint(miniblocks);
  out.append_varint(values.size());
  out.append_signed_varint(values.empty() ? 0 : static_cast<std::int64_t>(values[0]));
  std::array<std::uint64_t, block_values> deltas{};
  for (std::size_t first = 1; first < values.size(); first += block_values) {
    const std::size_t count = std::min(block_values, values.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t delta = values[first + i] - values[first + i - 1];
      deltas[i] = is_narrow ? static_cast<std::uint64_t>(static_cast<std::int32_t>(delta)) : delta;
    }
    write_block(std::span(deltas).first(count), out);
  }
}

DeltaReader::DeltaReader(const char* at) : next_(at) {
  for (int sizes = 0; sizes < 3; ++sizes) read_varint(next_);
  value_ = static_cast<std::uint64_t>(read_signed_varint(next_));
}

std::uint64_t DeltaReader::at(std::size_t index) {
  while (index_ < index) {
    if (index_ % block_values == 0) {
      least_delta_ = static_cast<std::uint64_t>(read_signed_varint(next_));
      widths_ = std::exchange(next_, next_ + miniblocks);
    }
    const unsigned width = static_cast<std::uint8_t>(widths_[index_ % block_values / miniblock_values]);
    const std::size_t first = index_ % miniblock_values;
    const std::size_t end = std::min(miniblock_values, first + index - index_);
    value_ += least_delta_ * (end - first) + sum_packed(next_, first, end, width);
    index_ += end - first;
    if (end == miniblock_values) next_ += miniblock_values * width / 8;
  }
  return value_;
}

bool DeltaReader::reaches(std::size_t index, const char* limit) const {
  const char* at = next_;
  for (std::size_t passed = 0; passed < index;) {
    if (limit - at < most_varint_bytes + std::ptrdiff_t{miniblocks}) return false;
    read_varint(at);
    std::ptrdiff_t size_bytes = miniblocks;
    for (std::size_t i = 0; i < miniblocks && passed < index; ++i, passed += miniblock_values)
      size_bytes += static_cast<std::uint8_t>(at[i]) * std::ptrdiff_t{miniblock_values / 8};
    if (limit - at < size_bytes) return false;
    at += size_bytes;
  }
  return true;
}

}  // namespace lakelet

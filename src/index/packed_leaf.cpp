#include "index/packed_leaf.h"

#include "base/errors.h"
#include "columnar/row_decoder.h"
#include "columnar/weights.h"

namespace lakelet {
namespace {

constexpr std::uint8_t long_form = 255;
/// The most that each half of the short form's byte may say.
constexpr std::size_t most_short_bytes = 14;
/// A leaf of up to half this size is packed, and stays below it in either form.
constexpr std::size_t most_plain_bytes = UINT16_MAX;

std::size_t shared_size(ByteView a, ByteView b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

bool repeats_probe_keys(const Block& block, unsigned probed_values) {
  constexpr std::size_t least_entries_a_key = 4;
  std::size_t keys = 0;
  ByteView key;
  for (std::size_t i = 0; i < block.count(); ++i) {
    const Entry entry = block.entry(i);
    if (!entry.value.empty()) return false;
    if (keys != 0 && has_prefix(entry.key, key)) continue;
    if (++keys * least_entries_a_key > block.count()) return false;
    key = leading_values(entry.key, probed_values);
  }
  return true;
}

}  // namespace

bool pack_leaf(ByteView plain, unsigned probed_values, ByteBuffer& out) {
  const Block block(plain);
  // Unpacking long keys would cost more than the little that they share saves.
  const bool has_short_keys = plain.size() <= std::min(most_plain_bytes / 2, block.count() * (most_short_bytes + 4));
  if (!has_short_keys || !repeats_probe_keys(block, probed_values)) return false;
  ByteView previous;
  for (std::size_t i = 0; i < block.count(); ++i) {
    const Entry entry = block.entry(i);
    const std::size_t shared = shared_size(previous, entry.key);
    const ByteView suffix = entry.key.substr(shared);
    if (entry.weight == 1 && std::max(shared, suffix.size()) <= most_short_bytes) {
      out.append_byte(static_cast<std::uint8_t>(shared << 4 | suffix.size()));
    } else {
      out.append_byte(long_form);
      out.append_varint(shared);
      out.append_varint(suffix.size());
      out.append_signed_varint(entry.weight);
    }
    out.append(suffix);
    previous = entry.key;
  }
  out.append_fixed(std::uint16_t{0});
  return true;
}

void unpack_leaf(ByteView packed, ByteBuffer& plain) {
  BlockBuilder block;
  Bytes key;
  const char* end = packed.end() - sizeof(std::uint16_t);
  for (const char* at = packed.data(); at != end;) {
    const auto sizes = static_cast<std::uint8_t>(*at++);
    const std::uint64_t shared = sizes == long_form ? read_varint(at) : sizes >> 4;
    const std::uint64_t suffix = sizes == long_form ? read_varint(at) : sizes & 15;
    const Weight weight = sizes == long_form ? read_signed_varint(at) : 1;
    if (shared > key.size() || Int128{suffix} > end - at || block.size_bytes() > most_plain_bytes)
      throw_damaged("a block of an index", "it points outside itself");
    key.resize(shared);
    key.append(std::exchange(at, at + suffix), suffix);
    block.add({key, {}, weight});
  }
  plain.clear();
  block.finish(plain);
}

}  // namespace lakelet

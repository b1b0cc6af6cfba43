// Runs, which hold views' state, keys and edits. The input is a byte of choices, and pieces that are parted by FE. They
// are read as blocks whose checksums match, and then written and read back as keys.
#include <set>

#include "fuzz/fuzzing.h"
#include "index/run_cursor.h"
#include "index/run_writer.h"

namespace lakelet::fuzzing {
namespace {

class MemoryExtents final : public Extents {
 public:
  ExtentReader open(const Extent& extent) override {
    return {std::make_shared<MemoryObject>(bytes_), "memory", extent.offset, extent.size_bytes};
  }
  std::unique_ptr<ExtentWriter> create(const std::string& /*suffix*/) override {
    return std::make_unique<Writer>(bytes_);
  }

  BlockPointer add_block(ByteView block) {
    bytes_ += block;
    return {bytes_.size() - block.size(), block.size(), checksum(block)};
  }
  Extent whole() const { return {"", 0, bytes_.size()}; }

 private:
  class Writer final : public ExtentWriter {
   public:
    explicit Writer(Bytes& bytes) : bytes_(bytes), start_(bytes.size()) {}

    void append(ByteView bytes) override { bytes_ += bytes; }
    Extent finish() override { return {"", start_, bytes_.size() - start_}; }

   private:
    Bytes& bytes_;
    std::size_t start_;
  };

  Bytes bytes_;
};

using Pieces = std::vector<ByteView>;

/// Pairs of pieces are a leaf and its bound. The first may be the root instead, at any height.
Segment forge_segment(MemoryExtents& extents, const Pieces& pieces, unsigned choices) {
  Segment segment;
  BlockBuilder parent;
  for (std::size_t i = 1; i < pieces.size(); i += 2) {
    ByteBuffer pointer;
    write_pointer(extents.add_block(pieces[i - 1]), pointer);
    parent.add({pieces[i], pointer.view(), 0});
  }
  ByteBuffer root;
  parent.finish(root);
  segment.root = extents.add_block((choices & 1) != 0 ? pieces[0] : root.view());
  segment.height = choices >> 1 & 3;
  if ((choices & 8) != 0) segment.row_id_base = 1000;
  if ((choices & 16) != 0) segment.floor = pieces.back();
  if ((choices & 32) != 0) segment.filter = extents.add_block(pieces.back());
  segment.filters_prefixes = (choices & 4) != 0;
  segment.extent = extents.whole();
  return segment;
}

void read_forged(const Pieces& pieces, unsigned choices, Cancellation& cancellation) {
  MemoryExtents extents;
  const Segment segment = forge_segment(extents, pieces, choices);
  if (!segment.is_plausible()) return;
  Cache cache(1 << 20);
  const Run run{std::vector((choices & 64) != 0 ? 2 : 1, segment)};
  RunCursor cursor(std::make_shared<const Run>(run), extents, cache, cancellation);
  for (const ByteView key : pieces) {
    for (const ProbeKind kind : {ProbeKind::key, ProbeKind::prefix}) cursor.may_hold(key, kind, checksum(key));
    cursor.advance_to(key);
  }
  Bytes copy;
  for (cursor.seek({}); cursor.valid(); cursor.next()) copy.assign(cursor.entry().key).append(cursor.entry().value);
}

void write_and_read(const Pieces& pieces, unsigned choices, Cancellation& cancellation) {
  const Tuning tuning{.block_bytes = 1 + choices % 32, .segment_bytes = 16 + 8 * choices};
  const std::set<ByteView> keys(pieces.begin(), pieces.end());
  MemoryExtents extents;
  RunWriter writer(extents, tuning, KeyEnding::plain);
  for (const ByteView key : keys) writer.add({key, key.substr(key.size() / 2), -std::ssize(key)});
  Cache cache(1 << 20);
  RunCursor cursor(writer.finish(), extents, cache, cancellation);
  const auto expect = [&](std::set<ByteView>::const_iterator key) {
    const Entry& found = cursor.entry();
    invariant(key == keys.end() ? !cursor.valid()
                                : cursor.valid() && found.key == *key && found.weight == -std::ssize(*key) &&
                                      found.value == key->substr(key->size() / 2),
              "a run gives back what it was given");
  };
  for (const ByteView piece : pieces) {
    const ByteView start = piece.substr(0, piece.size() - choices % 2);
    cursor.seek(start);
    expect(keys.lower_bound(start));
    cursor.advance_to(piece);
    cursor.next();
    expect(keys.upper_bound(piece));
  }
}

}  // namespace

void fuzz(ByteView input) {
  if (input.empty()) return;
  const Pieces pieces = split(input.substr(1), "\xFE");
  const auto choices = static_cast<std::uint8_t>(input[0]);
  Cancellation cancellation(nullptr);
  may_refuse([&] { read_forged(pieces, choices, cancellation); });
  try {
    write_and_read(pieces, choices, cancellation);
  } catch (const CorruptDataError& error) {
    throw std::logic_error(error.what());
  }
}

}  // namespace lakelet::fuzzing

#include "index/scratch_runs.h"

namespace lakelet {

ExtentReader ScratchRuns::open(const Extent& extent) {
  return SpillFile::holds(extent) ? file_.open(extent) : lake_.open(extent);
}

Extent ScratchRuns::copy_to_lake(const Extent& extent) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  const ExtentReader reader = file_.open(extent);
  const std::unique_ptr<ExtentWriter> writer = lake_.create(".run");
  ByteBuffer piece;
  for (std::uint64_t offset = 0; offset < extent.size_bytes; offset += piece_bytes) {
    const std::size_t size_bytes = std::min(piece_bytes, extent.size_bytes - offset);
    piece.clear();
    reader.read_unchecked(offset, size_bytes, piece.extend(size_bytes));
    writer->append(piece.view());
  }
  return writer->finish();
}

void ScratchRuns::persist(Index& index) {
  const auto is_here = [](const Segment& segment) { return SpillFile::holds(segment.extent); };
  for (RunPtr& run : index) {
    if (std::ranges::none_of(run->segments, is_here)) continue;
    Run copy = *run;
    for (Segment& segment : copy.segments) {
      if (is_here(segment)) segment.extent = copy_to_lake(segment.extent);
    }
    run = std::make_shared<const Run>(std::move(copy));
  }
}

}  // namespace lakelet

#include "index/scratch_runs.h"

namespace lakelet {
namespace {

// No object can have this key, so an extent that escaped would fail loudly.
constexpr std::string_view scratch_key = "..";

}  // namespace

class ScratchRuns::Writer final : public ExtentWriter {
 public:
  explicit Writer(std::unique_ptr<ExtentWriter> writer) : writer_(std::move(writer)) {}

  void append(ByteView bytes) override { writer_->append(bytes); }
  Extent finish() override {
    Extent extent = writer_->finish();
    extent.key = scratch_key;
    return extent;
  }

 private:
  std::unique_ptr<ExtentWriter> writer_;
};

ExtentReader ScratchRuns::open(const Extent& extent) {
  return extent.key == scratch_key ? file_->open(extent) : lake_.open(extent);
}

std::unique_ptr<ExtentWriter> ScratchRuns::create(const std::string& suffix) {
  if (!file_) file_.emplace();
  return std::make_unique<Writer>(file_->create(suffix));
}

Extent ScratchRuns::copy_to_lake(const Extent& extent) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  const ExtentReader reader = file_->open(extent);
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
  const auto is_here = [](const Segment& segment) { return segment.extent.key == scratch_key; };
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

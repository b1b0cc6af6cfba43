#include "index/cached_blocks.h"

namespace lakelet {
namespace {

std::shared_ptr<const ByteBuffer> read_into_cache(Cache& cache, const ExtentReader& reader, const BlockPointer& pointer,
                                                  std::optional<RowId> row_id_base) {
  ByteBuffer bytes = reader.read(pointer.offset, pointer.size_bytes, pointer.checksum);
  if (row_id_base) Block::resolve_row_ids(bytes.data(), bytes.size(), *row_id_base);
  auto shared = std::make_shared<const ByteBuffer>(std::move(bytes));
  cache.insert(pointer.checksum, row_id_base.value_or(UINT64_MAX), shared, pointer.size_bytes);
  return shared;
}

}  // namespace

std::shared_ptr<const ByteBuffer> find_inner_block(Cache& cache, const Segment& segment, const BlockPointer& pointer) {
  return cache.find<ByteBuffer>(pointer.checksum, segment.row_id_base.value_or(UINT64_MAX));
}

std::shared_ptr<const ByteBuffer> read_inner_block(Cache& cache, const ExtentReader& reader, const Segment& segment,
                                                   const BlockPointer& pointer) {
  return read_into_cache(cache, reader, pointer, segment.row_id_base);
}

std::shared_ptr<const ByteBuffer> find_filter(Cache& cache, const Segment& segment) {
  return cache.find<ByteBuffer>(segment.filter.checksum, UINT64_MAX);
}

std::shared_ptr<const ByteBuffer> read_filter(Cache& cache, const ExtentReader& reader, const Segment& segment) {
  return read_into_cache(cache, reader, segment.filter, std::nullopt);
}

}  // namespace lakelet

// A Delta deletion vector. The first byte says how the rest is stored, and the second how many rows the log claims.
#include <miniz.hpp>

#include "connectors/delta/deletion_vector.h"
#include "fuzz/fuzzing.h"

namespace lakelet::fuzzing {
namespace {

Bytes big_endian(std::uint64_t number) {
  Bytes bytes(8, '\0');
  store_big_endian(number, bytes.data());
  return bytes.substr(4);
}

Bytes framed(ByteView bitmap) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(bitmap.begin());
  return "\1" + big_endian(bitmap.size()) + Bytes(bitmap) + big_endian(duckdb_miniz::mz_crc32(0, bytes, bitmap.size()));
}

}  // namespace

void fuzz(ByteView input) {
  if (input.size() < 2) return;
  const auto store = std::make_shared<MemoryStore>();
  const delta::DeltaFolder folder(store, {});
  const ByteView body = input.substr(2);
  delta::DeletionVector vector{"u", std::string(20, '0'), 1, body.size(), static_cast<std::uint8_t>(input[1])};
  store->ending_of_any = ".bin";
  store->objects[".bin"] = input[0] == 'f' ? framed(body) : Bytes(body);
  if (input[0] == 'r' && body.size() >= 16) {
    vector.offset = load<std::uint64_t>(&body[0]);
    vector.size_bytes = load<std::uint64_t>(&body[8]);
  } else if (input[0] != 'f') {
    vector.storage_type = input.substr(0, 1);
    vector.path_or_bytes = body;
  }
  const RowIdSet rows = delta::read_deleted_rows(folder, {.path = "part.parquet", .deleted = vector});
  const std::vector<RowId> positions = rows.to_vector();
  invariant(
      positions.size() == vector.rows && std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end(),
      "a deletion vector has as many positions as its log says, in order");
}

}  // namespace lakelet::fuzzing

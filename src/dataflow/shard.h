// Which shard a row belongs to. The hash is part of the stored format, since the state is split by it.
#pragma once

#include "base/checksum.h"
#include "columnar/row_encoder.h"

namespace lakelet {

struct Shard {
  std::size_t number = 0;
  std::size_t count = 1;
};

/// Finds the shard of each row of one chunk, which must outlive it.
class ShardChooser {
 public:
  ShardChooser(DataChunk& rows, const std::vector<std::size_t>& key, std::size_t shards)
      : shards_(shards), encoder_(rows, key, Equality::sql) {}

  std::size_t shard_of(idx_t row) {
    // The filters of runs go by the hash of the bare key, and need all its bits to vary within a shard.
    bytes_.assign("s");
    encoder_.encode(row, bytes_);
    return checksum(bytes_.view()) % shards_;
  }

 private:
  std::size_t shards_;
  RowEncoder encoder_;
  ByteBuffer bytes_;
};

}  // namespace lakelet

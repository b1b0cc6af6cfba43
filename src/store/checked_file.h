// Checksums for a file whose format has none of ours, such as Parquet. They cover small blocks, so a narrow read stays
// narrow, and lie in an extent of their own: varint(block size), then eight bytes for each block.
#pragma once

#include <vector>

#include "base/cache.h"
#include "store/extent.h"

namespace lakelet {

struct CheckedFile {
  Extent data;
  CheckedExtent checksums;
};

class CheckedFileWriter {
 public:
  CheckedFileWriter(Extents& extents, std::unique_ptr<ExtentWriter> data);

  void append(ByteView bytes);
  CheckedFile finish();

 private:
  Extents& extents_;
  std::unique_ptr<ExtentWriter> data_;
  ByteBuffer partial_block_;
  ByteBuffer checksums_;
};

/// Not thread-safe. A copy, as for another thread, shares the open object but not the bytes that were read.
class CheckedFileReader {
 public:
  CheckedFileReader(Extents& extents, Cache& cache, const CheckedFile& file);

  std::uint64_t size_bytes() const { return data_.size_bytes(); }
  bool verifies() const { return verifies_; }
  /// The unit in which the file is checked, and so read.
  std::size_t block_bytes() const { return block_bytes_; }
  /// Reads for a scan: the longer that reading stays sequential, the further it reads ahead.
  void read(std::uint64_t offset, std::size_t size_bytes, char* out);
  /// Reads just the blocks of that range, less any that the previous view ended with. The view is valid until the next
  /// read, and is followed by a ByteBuffer's spare bytes.
  ByteView view(std::uint64_t offset, std::size_t size_bytes);

 private:
  /// A buffer of whole blocks. Columns are read side by side in small pieces, so each ends up with its own window.
  struct Window {
    Window() = default;
    Window(const Window& /*other*/) {}
    Window(Window&&) = default;

    std::uint64_t end() const { return offset + bytes.size(); }
    bool holds(std::uint64_t first, std::size_t size_bytes) const {
      return first >= offset && first + size_bytes <= end();
    }
    ByteView view(std::uint64_t first, std::size_t size_bytes) const {
      return {bytes.data() + (first - offset), size_bytes};
    }

    std::uint64_t offset = 0;
    ByteBuffer bytes;
    /// How many bytes have been read in sequence through this window.
    std::size_t streak_bytes = 0;
  };

  /// Makes `current_` a window that holds that range.
  void load_window(std::uint64_t offset, std::size_t size_bytes);
  /// Makes the window hold the blocks from `offset` up to `end`. It reads only those that it lacks.
  void move_window(Window& window, std::uint64_t offset, std::uint64_t end) const;
  void read_blocks(std::uint64_t offset, std::size_t size_bytes, char* out) const;

  ExtentReader data_;
  bool verifies_;
  std::shared_ptr<const ByteBuffer> table_;
  const char* checksums_ = nullptr;
  std::size_t block_bytes_ = 0;
  std::vector<Window> windows_{1};
  std::size_t current_ = 0;
  std::size_t started_windows_ = 0;
};

}  // namespace lakelet

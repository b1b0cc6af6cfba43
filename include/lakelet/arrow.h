// Data enters and leaves Lakelet through the Arrow C stream interface, so no Arrow library is needed.
#pragma once

#include <cstdint>
#include <utility>

// The layouts and guard macros are fixed by the Arrow specification, so any Arrow library can be included too.
// NOLINTBEGIN
extern "C" {
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};
#endif
}
// NOLINTEND

namespace lakelet {

/// Owns an ArrowArrayStream and releases it when destroyed.
class ArrowStream {
 public:
  ArrowStream() = default;
  /// Takes `stream` over and marks it released.
  explicit ArrowStream(ArrowArrayStream* stream) : stream_(*stream) { stream->release = nullptr; }
  ArrowStream(ArrowStream&& other) noexcept : ArrowStream(&other.stream_) {}
  ArrowStream& operator=(ArrowStream&& other) noexcept {
    std::swap(stream_, other.stream_);
    return *this;
  }
  ArrowStream(const ArrowStream&) = delete;
  ArrowStream& operator=(const ArrowStream&) = delete;
  ~ArrowStream() {
    if (stream_.release != nullptr) stream_.release(&stream_);
  }

  explicit operator bool() const { return stream_.release != nullptr; }
  ArrowArrayStream* get() { return &stream_; }

  /// Hands the stream to `out`, whose owner must release it.
  void export_to(ArrowArrayStream* out) && {
    *out = stream_;
    stream_.release = nullptr;
  }

 private:
  ArrowArrayStream stream_{};
};

}  // namespace lakelet

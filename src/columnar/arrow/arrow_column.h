// Turns one Arrow array into DuckDB values. DuckDB's own converter loses track of offsets in nested arrays, and cuts
// what it cannot hold.
//
// Every layout is read by one step: fetch the values at these positions. A list, a dictionary, a run or a union only
// works out its children's positions, so offsets and encodings compose at any depth.
#pragma once

#include <span>

#include "columnar/duckdb.h"
#include "lakelet/arrow.h"

namespace lakelet {

/// Positions in an array, before its own offset is added. A negative one gives NULL.
using ArrowPositions = std::span<const std::int64_t>;

/// A value that its DuckDB type cannot hold. The caller adds the column and the row.
struct UnfitArrowValue : std::exception {
  UnfitArrowValue(idx_t at, std::string what_it_has, const char* way_out)
      : index(at), problem(std::move(what_it_has)), hint(way_out) {}

  /// The index, among the requested positions, of the value.
  idx_t index;
  /// What is wrong, in words that complete "the column has ...".
  std::string problem;
  const char* hint;
};

class ArrowColumn {
 public:
  explicit ArrowColumn(LogicalType type) : type_(std::move(type)) {}
  virtual ~ArrowColumn() = default;

  const LogicalType& type() const { return type_; }

  /// Fills `out`, a new or reset flat vector with room for all positions. Its long strings point into `array`.
  virtual void read(const ArrowArray& array, ArrowPositions positions, Vector& out) const = 0;

 private:
  LogicalType type_;
};

using ArrowColumnPtr = std::unique_ptr<const ArrowColumn>;

/// Makes the reader of an Arrow type, or throws UnsupportedError if SQL lacks it. `context` must outlive the result.
ArrowColumnPtr make_arrow_column(ClientContext& context, const ArrowSchema& type);

inline std::span<ArrowSchema*> children_of(const ArrowSchema& type) {
  return {type.children, static_cast<std::size_t>(type.n_children)};
}

/// The items of a buffer, from the array's offset on.
template <class T>
const T* arrow_items(const ArrowArray& array, int buffer) {
  return static_cast<const T*>(array.buffers[buffer]) + array.offset;
}

inline bool arrow_bit(const ArrowArray& array, int buffer, std::int64_t position) {
  const auto bit = static_cast<std::uint64_t>(array.offset + position);
  return ((static_cast<const std::uint8_t*>(array.buffers[buffer])[bit / 8] >> (bit % 8)) & 1) != 0;
}

/// Whether that position is NULL. The layout must start with a validity bitmap, as all but nulls, unions and runs do.
inline bool is_arrow_null(const ArrowArray& array, std::int64_t position) {
  return position < 0 || (array.null_count != 0 && array.buffers[0] != nullptr && !arrow_bit(array, 0, position));
}

}  // namespace lakelet

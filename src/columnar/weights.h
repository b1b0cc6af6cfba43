// A change is a bag of weighted rows: +1 inserts a row, -1 deletes it, and weights add up.
#pragma once

#include <cstdint>
#include <functional>

#include "lakelet/error.h"

namespace duckdb {
class DataChunk;
}

namespace lakelet {

using Weight = std::int64_t;

/// Takes a change a chunk at a time, with one weight for each row. Both are good only during the call, which may
/// slice or flatten the chunk.
using ChangeSink = std::function<void(duckdb::DataChunk& rows, const Weight* weights)>;

[[noreturn]] inline void throw_weight_overflow() {
  throw LimitError("a row appears more than 2^63 times", "check the query for a join that lacks a condition");
}

inline Weight add_weights(Weight a, Weight b) {
  if (__builtin_add_overflow(a, b, &a)) throw_weight_overflow();
  return a;
}

inline Weight multiply_weights(Weight a, Weight b) {
  if (__builtin_mul_overflow(a, b, &a)) throw_weight_overflow();
  return a;
}

}  // namespace lakelet

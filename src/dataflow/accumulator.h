// The count and the sum of one argument over a group's rows. Both are exact, so rows can be taken out again.
#pragma once

#include "base/exact_sum.h"
#include "columnar/weights.h"
#include "plan/plan.h"

namespace lakelet {

/// 192 bits: a sum of 128-bit values that overflows on the way but not in the end is still right.
class IntegerSum {
 public:
  void add(Int128 amount) { add(static_cast<UInt128>(amount), amount < 0 ? -1 : 0); }
  void add(duckdb::hugeint_t value, Weight times);
  void add(const IntegerSum& other) { add(other.low_, other.high_); }

  /// InvalidInputError if it does not fit.
  Int128 value() const;

  void write(ByteBuffer& out) const;
  static IntegerSum read(const char*& at);

 private:
  void add(UInt128 low, std::int64_t high) {
    low_ += low;
    high_ += high + (low_ < low ? 1 : 0);
  }

  UInt128 low_ = 0;
  std::int64_t high_ = 0;
};

enum class SumKind : std::uint8_t { none, integer, real };

struct Accumulator {
  /// Of the values that are not NULL.
  Weight count = 0;
  IntegerSum integer;
  ExactSum real;

  void write(SumKind kind, ByteBuffer& out) const;
  /// Adds what `write` wrote.
  void add_written(SumKind kind, const char*& at);

  /// Encodes the value that DuckDB gives for `function` over an argument of that type.
  void encode_result(AggregateFunction function, const LogicalType& argument, ByteBuffer& out) const;
};

/// Adds each row of `column`, with its weight, to the accumulator of its group.
void accumulate(Vector& column, idx_t rows, SumKind kind, const Weight* weights, const std::uint32_t* groups,
                Accumulator* accumulators);

}  // namespace lakelet

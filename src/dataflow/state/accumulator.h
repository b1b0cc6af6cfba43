// The count and the total of one argument over a group's rows. Both are exact, so rows can be taken out again.
#pragma once

#include "base/moments.h"
#include "columnar/weights.h"
#include "plan/plan.h"

namespace lakelet {

/// A sum with 192 bits, so that 128-bit values which overflow on the way but not in the end still add up right.
class IntegerSum {
 public:
  void add(Int128 amount) { add(static_cast<UInt128>(amount), amount < 0 ? -1 : 0); }
  void add(hugeint_t value, Weight times);
  void add(const IntegerSum& other) { add(other.low_, other.high_); }

  /// Throws InvalidInputError if the sum does not fit 128 bits.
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

/// The exclusive or of encoded values. When their weights add up to one, it is the value that is left.
class OnlyValue {
 public:
  void add(ByteView value, Weight times);
  void add(const OnlyValue& other) { mix(other.bytes_, other.size_); }
  Bytes value() const;

  void write(ByteBuffer& out) const;
  static OnlyValue read(const char*& at);

 private:
  void mix(ByteView bytes, std::int64_t size);

  /// The bytes have no trailing zeros, so that equal totals are written alike.
  Bytes bytes_;
  std::int64_t size_ = 0;
};

class Accumulator {
 public:
  explicit Accumulator(Total kind);

  Weight count() const { return count_; }
  void write(ByteBuffer& out) const;
  /// Adds what `write` wrote.
  void add_written(const char*& at);
  void add(const Accumulator& other);
  /// Adds an encoded value, which lies in a ByteBuffer. It cannot be of `Total::value`.
  void add_encoded(const char* value, Weight times);

  /// Encodes the value that DuckDB gives for `function` over an argument of that type.
  void encode_result(AggregateFunction function, const LogicalType& argument, ByteBuffer& out) const;

  /// Adds each row of `column`, with its weight, to the accumulator of its group.
  static void accumulate(Vector& column, idx_t rows, Total kind, const Weight* weights, const std::uint32_t* groups,
                         Accumulator* accumulators);

 private:
  /// Counts the values that are not NULL.
  Weight count_ = 0;
  /// The alternatives are in the order of `Total`. Moments are large, so they are on the heap.
  std::variant<std::monostate, IntegerSum, ExactSum, std::vector<Moments>, OnlyValue> total_;
};

}  // namespace lakelet

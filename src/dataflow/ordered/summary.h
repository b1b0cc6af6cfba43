// What is known of a range of ordered rows. The summary of a range follows from those of its parts, taken in order.
#pragma once

#include "dataflow/state/accumulator.h"

namespace lakelet {

using Measures = std::vector<Measure>;

/// One measure of a range.
class Measurement {
 public:
  /// `slot` is the measure's position in the summaries that `Summary::add_stored` gets.
  Measurement(const Measure& measure, std::size_t slot) : measure_(measure), slot_(slot), total_(measure.total) {}

  std::size_t slot() const { return slot_; }
  void clear();
  /// Each of these extends the range at its end.
  void add_row(ByteView value, ByteView rank, Weight copies);
  void add(const Measurement& other);
  void add_written(const char* at);

  void write(ByteBuffer& out) const;
  void encode_result(AggregateFunction function, const LogicalType& argument, ByteBuffer& out) const;
  /// Whether the two give the same result, and would go on doing so if both were extended by the same rows.
  bool agrees_with(const Measurement& other, AggregateFunction function) const;
  const Measure& measure() const { return measure_; }

 private:
  void append(Weight count, ByteView values, ByteView rank);

  Measure measure_;
  std::size_t slot_;
  Accumulator total_;
  /// How many values are kept, or how many peer groups there are.
  Weight count_ = 0;
  /// The values that are kept. For peer groups, the first value.
  Bytes values_;
  /// What the least or greatest value is ranked by. For peer groups, the last value.
  Bytes rank_;
};

class Summary {
 public:
  /// `stored` are the measures of the summaries in the tree. If one of `measures` is not among them, this summary can
  /// take only rows. The count of rows is always kept, and is in neither list.
  Summary(const Measures& measures, const Measures& stored);

  Weight rows() const { return rows_; }
  const Measurement& operator[](std::size_t position) const { return measurements_[position]; }
  bool takes_stored() const { return takes_stored_; }
  void clear();
  /// Each of these extends the range at its end. The row has no key, and lies in a ByteBuffer.
  void add_row(ByteView row, Weight copies);
  void add(const Summary& other);
  void add_stored(ByteView stored);

  void write(ByteBuffer& out) const;
  /// These read what `write` wrote: the count of rows, and what a least or greatest value is ranked by.
  static Weight rows_in(ByteView stored);
  static ByteView rank_in(ByteView stored, std::size_t slot);

 private:
  Weight rows_ = 0;
  std::vector<Measurement> measurements_;
  bool takes_stored_ = true;
};

}  // namespace lakelet

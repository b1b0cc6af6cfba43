#include "dataflow/ordered/summary.h"

#include "columnar/row_encoder.h"
#include "dataflow/state/keyed_input.h"

namespace lakelet {
namespace {

/// A stored summary is its count of rows, and then each measurement after its size.
const char* measurement_in(ByteView stored, std::size_t slot) {
  const char* at = stored.data();
  read_varint(at);
  for (; slot > 0; --slot) read_sized(at);
  return read_sized(at).data();
}

}  // namespace

void Measurement::clear() {
  if (measure_.kind == Measure::Kind::total) total_ = Accumulator(measure_.total);
  count_ = 0;
  values_.clear();
  rank_.clear();
}

void Measurement::append(Weight count, ByteView values, ByteView rank) {
  if (count == 0) return;
  const auto wanted = static_cast<Weight>(measure_.count);
  switch (measure_.kind) {
    case Measure::Kind::first:
      count = std::min(count, wanted - count_);
      values_ += leading_values(values, count);
      count_ += count;
      return;
    case Measure::Kind::last: {
      const Weight dropped = std::max<Weight>(count_ + count - wanted, 0);
      values_.erase(0, dropped == count_ ? values_.size() : leading_values(values_, dropped).size());
      values_ += values;
      count_ += count - dropped;
      return;
    }
    case Measure::Kind::peer_groups:
      if (count_ == 0) values_ = values;
      count_ += count - (values == rank_ ? 1 : 0);
      rank_ = rank;
      return;
    default: {
      const int order = compare_bytes(rank, rank_);
      if (count_ != 0 && (measure_.kind == Measure::Kind::least ? order >= 0 : order <= 0)) return;
      count_ = 1;
      rank_ = rank;
      // A value that is ranked by itself is kept once.
      if (measure_.column != measure_.ranked_by) values_ = values;
    }
  }
}

void Measurement::add_row(ByteView value, ByteView rank, Weight copies) {
  if (measure_.kind == Measure::Kind::total) return total_.add_encoded(value.data(), copies);
  if (measure_.skips_nulls && starts_with_null(rank)) return;
  for (Weight copy = std::min(copies, static_cast<Weight>(measure_.count)); copy > 0; --copy) append(1, value, rank);
}

void Measurement::add(const Measurement& other) {
  measure_.kind == Measure::Kind::total ? total_.add(other.total_) : append(other.count_, other.values_, other.rank_);
}

void Measurement::write(ByteBuffer& out) const {
  if (measure_.kind == Measure::Kind::total) return total_.write(out);
  out.append_sized(rank_);
  out.append_sized(values_);
  out.append_signed_varint(count_);
}

void Measurement::add_written(const char* at) {
  if (measure_.kind == Measure::Kind::total) return total_.add_written(at);
  const ByteView rank = read_sized(at);
  const ByteView values = read_sized(at);
  append(read_signed_varint(at), values, rank);
}

void Measurement::encode_result(AggregateFunction function, const LogicalType& argument, ByteBuffer& out) const {
  if (measure_.kind == Measure::Kind::total) return total_.encode_result(function, argument, out);
  if (measure_.kind == Measure::Kind::peer_groups) return encode_signed(count_, out);
  if (std::cmp_less(count_, measure_.count)) return out.append_byte(value_tag::null);
  // Only a value that is ranked by itself has no bytes of its own.
  if (values_.empty()) return out.append(rank_);
  out.append(value_in(values_, measure_.kind == Measure::Kind::first ? measure_.count - 1 : 0));
}

bool Measurement::agrees_with(const Measurement& other, AggregateFunction function) const {
  if (measure_.kind != Measure::Kind::total) {
    return count_ == other.count_ && rank_ == other.rank_ &&
           (measure_.kind == Measure::Kind::peer_groups || values_ == other.values_);
  }
  if (function == AggregateFunction::count) return total_.count() == other.total_.count();
  const auto signature = [&](const Accumulator& total) {
    ByteBuffer bytes;
    total.write(bytes);
    // A sum needs its count only to know whether it is NULL.
    const char* start = bytes.data();
    if (function == AggregateFunction::sum && total.count() != 0) read_varint(start);
    return std::pair(total.count() != 0, Bytes(start, bytes.view().end()));
  };
  return signature(total_) == signature(other.total_);
}

Summary::Summary(const Measures& measures, const Measures& stored) {
  for (const Measure& measure : measures) {
    const auto found = std::ranges::find(stored, measure);
    measurements_.emplace_back(measure, found - stored.begin());
    takes_stored_ = takes_stored_ && found != stored.end();
  }
}

void Summary::clear() {
  rows_ = 0;
  for (Measurement& measurement : measurements_) measurement.clear();
}

void Summary::add_row(ByteView row, Weight copies) {
  rows_ = add_weights(rows_, copies);
  for (Measurement& measurement : measurements_) {
    const Measure& measure = measurement.measure();
    const ByteView value = value_in(row, measure.column);
    measurement.add_row(value, measure.ranked_by == measure.column ? value : value_in(row, measure.ranked_by), copies);
  }
}

void Summary::add(const Summary& other) {
  rows_ = add_weights(rows_, other.rows_);
  for (std::size_t i = 0; i < measurements_.size(); ++i) measurements_[i].add(other.measurements_[i]);
}

void Summary::add_stored(ByteView stored) {
  rows_ = add_weights(rows_, rows_in(stored));
  for (Measurement& measurement : measurements_) {
    measurement.add_written(measurement_in(stored, measurement.slot()));
  }
}

void Summary::write(ByteBuffer& out) const {
  out.append_signed_varint(rows_);
  ByteBuffer written;
  for (const Measurement& measurement : measurements_) {
    written.clear();
    measurement.write(written);
    out.append_sized(written.view());
  }
}

Weight Summary::rows_in(ByteView stored) {
  const char* at = stored.data();
  return read_signed_varint(at);
}

ByteView Summary::rank_in(ByteView stored, std::size_t slot) {
  const char* at = measurement_in(stored, slot);
  return read_sized(at);
}

}  // namespace lakelet

#include "dataflow/accumulator.h"

#include <duckdb/common/types/hugeint.hpp>

#include "base/errors.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

/// Divides as DuckDB does, so that the same bits come out.
double integer_average(Int128 sum, Weight count, const LogicalType& argument) {
  using duckdb::Hugeint;
  const bool is_decimal = argument.id() == LogicalTypeId::DECIMAL;
  const double scale =
      is_decimal ? Hugeint::Cast<double>(Hugeint::POWERS_OF_TEN[duckdb::DecimalType::GetScale(argument)]) : 1.0;
  if (argument.InternalType() == PhysicalType::INT16) {
    return static_cast<double>(sum) / (static_cast<double>(count) * scale);
  }
  const duckdb::hugeint_t wide(static_cast<std::int64_t>(sum >> 64), static_cast<std::uint64_t>(sum));
  return static_cast<double>(Hugeint::Cast<long double>(wide) / (static_cast<long double>(count) * scale));
}

}  // namespace

void IntegerSum::add(duckdb::hugeint_t value, Weight times) {
  add(Int128{value.lower} * times);
  const Int128 upper = Int128{value.upper} * times;
  add(static_cast<UInt128>(upper) << 64, static_cast<std::int64_t>(upper >> 64));
}

Int128 IntegerSum::value() const {
  const auto sum = static_cast<Int128>(low_);
  if (high_ == (sum < 0 ? -1 : 0)) return sum;
  throw InvalidInputError("a sum overflows HUGEINT", "cast its argument to DOUBLE");
}

// Each word is written as its difference from the sign of the one below, which is 0 for all but huge sums.
void IntegerSum::write(ByteBuffer& out) const {
  const auto lowest = static_cast<std::int64_t>(low_);
  const auto middle = static_cast<std::int64_t>(low_ >> 64);
  out.append_signed_varint(lowest);
  out.append_signed_varint(middle ^ (lowest >> 63));
  out.append_signed_varint(high_ ^ (middle >> 63));
}

IntegerSum IntegerSum::read(const char*& at) {
  const std::int64_t lowest = read_signed_varint(at);
  const std::int64_t middle = read_signed_varint(at) ^ (lowest >> 63);
  IntegerSum sum;
  sum.high_ = read_signed_varint(at) ^ (middle >> 63);
  sum.low_ = (static_cast<UInt128>(middle) << 64) | static_cast<std::uint64_t>(lowest);
  return sum;
}

void Accumulator::write(SumKind kind, ByteBuffer& out) const {
  out.append_signed_varint(count);
  if (kind == SumKind::integer) integer.write(out);
  if (kind == SumKind::real) real.write(out);
}

void Accumulator::add_written(SumKind kind, const char*& at) {
  count = add_weights(count, read_signed_varint(at));
  if (kind == SumKind::integer) integer.add(IntegerSum::read(at));
  if (kind == SumKind::real) real.add(ExactSum::read(at));
}

void Accumulator::encode_result(AggregateFunction function, const LogicalType& argument, ByteBuffer& out) const {
  invariant(count >= 0, "a group loses only values that it had");
  const bool average = function == AggregateFunction::avg;
  if (function == AggregateFunction::count) {
    encode_signed(count, out);
  } else if (count == 0) {
    out.append_byte(value_tag::null);
  } else if (argument.id() == LogicalTypeId::DOUBLE) {
    encode_double(real.rounded() / (average ? static_cast<double>(count) : 1.0), out);
  } else if (average) {
    encode_double(integer_average(integer.value(), count, argument), out);
  } else {
    encode_int128(integer.value(), out);
  }
}

void accumulate(Vector& column, idx_t rows, SumKind kind, const Weight* weights, const std::uint32_t* groups,
                Accumulator* accumulators) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  const auto each = [&](auto add) {
    for (idx_t row = 0; row < rows; ++row) {
      const idx_t index = format.sel->get_index(row);
      if (!format.validity.RowIsValid(index)) continue;
      Accumulator& accumulator = accumulators[groups[row]];
      accumulator.count += weights[row];
      add(accumulator, index, weights[row]);
    }
  };
  const auto each_integer = [&](const auto* values) {
    each([values](Accumulator& to, idx_t index, Weight weight) { to.integer.add(Int128{values[index]} * weight); });
  };
  if (kind == SumKind::none) return each([](Accumulator&, idx_t, Weight) {});
  switch (column.GetType().InternalType()) {
    case PhysicalType::DOUBLE:
      return each([values = format.GetData<double>()](Accumulator& to, idx_t index, Weight weight) {
        to.real.add(values[index], weight);
      });
    case PhysicalType::INT128:
      return each([values = format.GetData<duckdb::hugeint_t>()](Accumulator& to, idx_t index, Weight weight) {
        to.integer.add(values[index], weight);
      });
    case PhysicalType::INT64:
      return each_integer(format.GetData<std::int64_t>());
    case PhysicalType::INT32:
      return each_integer(format.GetData<std::int32_t>());
    case PhysicalType::INT16:
      return each_integer(format.GetData<std::int16_t>());
    default:
      return each_integer(reinterpret_cast<const std::int8_t*>(format.data));
  }
}

}  // namespace lakelet

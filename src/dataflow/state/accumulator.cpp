#include "dataflow/state/accumulator.h"

#include <duckdb/common/types/hugeint.hpp>

#include "base/errors.h"
#include "columnar/number_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

/// Divides as DuckDB does, so that the same bits come out.
double integer_average(Int128 sum, Weight count, const LogicalType& argument) {
  using duckdb::Hugeint;
  const bool is_decimal = argument.id() == LogicalTypeId::DECIMAL;
  const double scale =
      is_decimal ? Hugeint::Cast<double>(Hugeint::POWERS_OF_TEN[DecimalType::GetScale(argument)]) : 1.0;
  if (argument.InternalType() == PhysicalType::INT16) {
    return static_cast<double>(sum) / (static_cast<double>(count) * scale);
  }
  return static_cast<double>(Hugeint::Cast<long double>(to_hugeint(sum)) / (static_cast<long double>(count) * scale));
}

}  // namespace

void IntegerSum::add(hugeint_t value, Weight times) {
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

void OnlyValue::add(ByteView value, Weight times) {
  mix(times % 2 != 0 ? value : ByteView(), std::ssize(value) * times);
}

void OnlyValue::mix(ByteView bytes, std::int64_t size) {
  bytes_.resize(std::max(bytes_.size(), bytes.size()));
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes_[i] = static_cast<char>(bytes_[i] ^ bytes[i]);
  bytes_.erase(bytes_.find_last_not_of('\0') + 1);
  size_ += size;
}

Bytes OnlyValue::value() const { return bytes_ + Bytes(static_cast<std::size_t>(size_) - bytes_.size(), '\0'); }

void OnlyValue::write(ByteBuffer& out) const {
  out.append_signed_varint(size_);
  out.append_sized(bytes_);
}

OnlyValue OnlyValue::read(const char*& at) {
  OnlyValue only;
  only.size_ = read_signed_varint(at);
  only.bytes_ = read_sized(at);
  return only;
}

Accumulator::Accumulator(Total kind) {
  if (kind == Total::integer) total_ = IntegerSum();
  if (kind == Total::real) total_ = ExactSum();
  if (kind == Total::moments) total_ = std::vector<Moments>(1);
  if (kind == Total::value) total_ = OnlyValue();
}

void Accumulator::write(ByteBuffer& out) const {
  out.append_signed_varint(count_);
  std::visit(Overloaded{[](std::monostate) {}, [&](const std::vector<Moments>& moments) { moments[0].write(out); },
                        [&](const auto& total) { total.write(out); }},
             total_);
}

void Accumulator::add_written(const char*& at) {
  count_ = add_weights(count_, read_signed_varint(at));
  std::visit(
      Overloaded{[](std::monostate) {}, [&](std::vector<Moments>& moments) { moments[0].add(Moments::read(at)); },
                 [&]<class Kind>(Kind& total) { total.add(Kind::read(at)); }},
      total_);
}

void Accumulator::add(const Accumulator& other) {
  count_ = add_weights(count_, other.count_);
  std::visit(Overloaded{[](std::monostate) {},
                        [&](std::vector<Moments>& moments) {
                          moments[0].add(std::get<std::vector<Moments>>(other.total_)[0]);
                        },
                        [&]<class Kind>(Kind& total) { total.add(std::get<Kind>(other.total_)); }},
             total_);
}

void Accumulator::add_encoded(const char* value, Weight times) {
  if (tag_at(value) == value_tag::null) return;
  count_ = add_weights(count_, times);
  const auto next_double = [&] { return std::bit_cast<double>(decode_double(value)); };
  std::visit(Overloaded{[](const auto&) {},
                        [&](IntegerSum& sum) { sum.add(to_hugeint(static_cast<Int128>(decode_wide(value))), times); },
                        [&](ExactSum& sum) { sum.add(next_double(), times); },
                        [&](std::vector<Moments>& moments) {
                          const bool is_pair = tag_at(value) == value_tag::nested;
                          if (is_pair) ++value;
                          const double x = next_double();
                          moments[0].add(x, is_pair ? next_double() : 0, times);
                        }},
             total_);
}

void Accumulator::encode_result(AggregateFunction function, const LogicalType& argument, ByteBuffer& out) const {
  invariant(count_ >= 0, "a group loses only values that it had");
  if (function == AggregateFunction::count) return encode_signed(count_, out);
  if (count_ == 0) return out.append_byte(value_tag::null);
  const bool average = function == AggregateFunction::avg;
  std::visit(Overloaded{
                 [](std::monostate) {},
                 [&](const IntegerSum& sum) {
                   if (average) return encode_double(integer_average(sum.value(), count_, argument), out);
                   encode_int128(sum.value(), out);
                 },
                 [&](const ExactSum& sum) {
                   encode_double(sum.rounded() / (average ? static_cast<double>(count_) : 1.0), out);
                 },
                 [&](const std::vector<Moments>& moments) {
                   const int statistic = static_cast<int>(function) - static_cast<int>(AggregateFunction::var_pop);
                   const std::optional<double> value = moments[0].result(static_cast<Statistic>(statistic), count_);
                   value ? encode_double(*value, out) : out.append_byte(value_tag::null);
                 },
                 [&](const OnlyValue& only) {
                   invariant(count_ == 1, "a branch of an aggregate gives one row for a group");
                   out.append(only.value());
                 },
             },
             total_);
}

void Accumulator::accumulate(Vector& column, idx_t rows, Total kind, const Weight* weights, const std::uint32_t* groups,
                             Accumulator* accumulators) {
  if (column.GetType().IsNested()) column.Flatten(rows);
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  const auto each = [&]<class Kind>(std::in_place_type_t<Kind>, auto add) {
    for (idx_t row = 0; row < rows; ++row) {
      const idx_t index = format.sel->get_index(row);
      if (!format.validity.RowIsValid(index)) continue;
      Accumulator& accumulator = accumulators[groups[row]];
      accumulator.count_ += weights[row];
      add(std::get<Kind>(accumulator.total_), index, weights[row], row);
    }
  };
  const auto each_integer = [&](const auto* values) {
    each(std::in_place_type<IntegerSum>, [values](IntegerSum& sum, idx_t index, Weight weight, idx_t) {
      if constexpr (sizeof(*values) > sizeof(Weight)) {
        sum.add(values[index], weight);
      } else {
        sum.add(Int128{values[index]} * weight);
      }
    });
  };
  const PhysicalType type = column.GetType().InternalType();
  if (kind == Total::none) return each(std::in_place_type<std::monostate>, [](auto&&...) {});
  if (kind == Total::value) {
    const ValueEncoder encoder(column, rows, Equality::exact);
    ByteBuffer bytes;
    return each(std::in_place_type<OnlyValue>, [&](OnlyValue& only, idx_t, Weight weight, idx_t row) {
      bytes.clear();
      encoder.encode(row, bytes);
      only.add(bytes.view(), weight);
    });
  }
  if (kind == Total::moments) {
    const auto member = [&](idx_t i) { return flat_values<double>(*StructVector::GetEntries(column)[i], rows); };
    const double* x = type == PhysicalType::STRUCT ? member(0) : format.GetData<double>();
    const double* y = type == PhysicalType::STRUCT ? member(1) : nullptr;
    return each(std::in_place_type<std::vector<Moments>>, [&](auto& moments, idx_t index, Weight weight, idx_t) {
      moments[0].add(x[index], y != nullptr ? y[index] : 0, weight);
    });
  }
  switch (type) {
    case PhysicalType::DOUBLE:
      return each(std::in_place_type<ExactSum>,
                  [values = format.GetData<double>()](ExactSum& sum, idx_t index, Weight weight, idx_t) {
                    sum.add(values[index], weight);
                  });
    case PhysicalType::INT128:
      return each_integer(format.GetData<hugeint_t>());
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

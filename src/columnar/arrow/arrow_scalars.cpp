#include "columnar/arrow/arrow_scalars.h"

#include <cmath>
#include <duckdb/common/arrow/schema_metadata.hpp>
#include <duckdb/common/types/geometry.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <duckdb/function/table/arrow/arrow_duck_schema.hpp>
#include <utf8proc_wrapper.hpp>
#include <yyjson.hpp>

#include "columnar/casts/wide_decimal.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using duckdb::Interval;
using duckdb::interval_t;
using Id = LogicalTypeId;

[[noreturn]] void refuse(std::string problem, const char* hint) { throw UnfitArrowValue(0, std::move(problem), hint); }

/// `fetch(array, position)` gives a value in the form that DuckDB keeps it in.
template <class Fetch>
class Scalars final : public ArrowColumn {
 public:
  Scalars(LogicalType type, Fetch fetch) : ArrowColumn(std::move(type)), fetch_(std::move(fetch)) {}

  void read(const ArrowArray& given, ArrowPositions positions, Vector& out) const override {
    // The compiler can keep a copy's members in registers.
    const ArrowArray array = given;
    auto* values = FlatVector::GetDataUnsafe<decltype(fetch_(array, 0))>(out);
    idx_t i = 0;
    try {
      for (; i < positions.size(); ++i) {
        if (is_arrow_null(array, positions[i])) {
          values[i] = {};
          FlatVector::Validity(out).SetInvalid(i);
        } else {
          values[i] = fetch_(array, positions[i]);
        }
      }
    } catch (UnfitArrowValue& unfit) {
      unfit.index = i;
      throw;
    }
  }

 private:
  Fetch fetch_;
};

template <class Fetch>
ArrowColumnPtr scalars(LogicalType type, Fetch fetch) {
  return std::make_unique<Scalars<Fetch>>(std::move(type), std::move(fetch));
}

/// Arrow only recommends that buffers be aligned.
template <class T>
T item_at(const ArrowArray& array, std::int64_t position) {
  return load<T>(static_cast<const char*>(array.buffers[1]) + (array.offset + position) * std::int64_t{sizeof(T)});
}

template <class T, class Convert = std::identity>
ArrowColumnPtr fixed_width(LogicalType type, Convert convert = {}) {
  return scalars(std::move(type),
                 [convert](const ArrowArray& array, std::int64_t at) { return convert(item_at<T>(array, at)); });
}

class Nulls final : public ArrowColumn {
 public:
  Nulls() : ArrowColumn(Id::SQLNULL) {}

  void read(const ArrowArray& /*array*/, ArrowPositions positions, Vector& out) const override {
    FlatVector::Validity(out).SetAllInvalid(positions.size());
  }
};

/// Reads geometries, which Arrow holds as well-known binary.
class Geometries final : public ArrowColumn {
 public:
  Geometries(LogicalType type, ArrowColumnPtr bytes) : ArrowColumn(std::move(type)), bytes_(std::move(bytes)) {}

  void read(const ArrowArray& array, ArrowPositions positions, Vector& out) const override {
    Vector bytes(LogicalType::BLOB, positions.size() + 1);
    bytes_->read(array, positions, bytes);
    duckdb::Geometry::FromBinary(bytes, out, positions.size(), true);
  }

 private:
  ArrowColumnPtr bytes_;
};

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

ByteView view_at(const ArrowArray& array, std::int64_t position) {
  // A view is a size, then up to 12 bytes, or else a prefix, a buffer's number and an offset.
  const char* view = static_cast<const char*>(array.buffers[1]) + 16 * (array.offset + position);
  const auto size = load<std::uint32_t>(view);
  if (size <= 12) return {view + 4, size};
  return {static_cast<const char*>(array.buffers[2 + load<std::int32_t>(view + 8)]) + load<std::int32_t>(view + 12),
          size};
}

template <class Offset>
ByteView bytes_at(const ArrowArray& array, std::int64_t position) {
  const auto start = item_at<Offset>(array, position);
  return {static_cast<const char*>(array.buffers[2]) + start,
          static_cast<std::size_t>(item_at<Offset>(array, position + 1) - start)};
}

bool is_utf8(ByteView text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80 || duckdb::Utf8Proc::IsValid(text.data(), text.size());
}

/// Whether the text is JSON, by the rules of DuckDB's own cast.
bool is_valid_json(ByteView text) {
  namespace yyjson = duckdb_yyjson;
  yyjson::yyjson_doc* document =
      yyjson::yyjson_read(text.data(), text.size(),
                          yyjson::YYJSON_READ_ALLOW_INF_AND_NAN | yyjson::YYJSON_READ_ALLOW_TRAILING_COMMAS |
                              yyjson::YYJSON_READ_BIGNUM_AS_RAW);
  const bool is_valid = document != nullptr;
  yyjson::yyjson_doc_free(document);
  return is_valid;
}

template <class BytesAt>
ArrowColumnPtr strings(const LogicalType& type, BytesAt bytes_of) {
  return scalars(type, [bytes_of, is_text = type.id() == Id::VARCHAR, is_json = type.IsJSONType()](
                           const ArrowArray& array, std::int64_t at) {
    const ByteView bytes = bytes_of(array, at);
    if (bytes.size() > UINT32_MAX) refuse("a value of over 4 GiB", "store it as a blob, with write_blob");
    // Parquet's writer takes any bytes, but its reader does not.
    if (is_text && !is_utf8(bytes)) {
      refuse(fmt::format("text that is not UTF-8: {:?}", bytes.substr(0, 60)),
             "decode it from its own encoding, or pass it as binary");
    }
    if (is_json && !is_valid_json(bytes))
      refuse(fmt::format("text that is not JSON: {:?}", bytes.substr(0, 60)), "fix it, or pass it as plain text");
    return bytes.empty() ? string_t("") : string_t(bytes.data(), static_cast<std::uint32_t>(bytes.size()));
  });
}

/// Gives null for a format of another kind.
ArrowColumnPtr make_strings(const LogicalType& type, std::string_view format) {
  using Array = const ArrowArray&;
  if (format == "u" || format == "z")
    return strings(type, [](Array a, auto at) { return bytes_at<std::int32_t>(a, at); });
  if (format == "U" || format == "Z")
    return strings(type, [](Array a, auto at) { return bytes_at<std::int64_t>(a, at); });
  if (format == "vu" || format == "vz") return strings(type, [](Array a, auto at) { return view_at(a, at); });
  if (!format.starts_with("w:")) return nullptr;
  return strings(type, [size = std::stoll(std::string(format.substr(2)))](Array array, std::int64_t at) {
    return ByteView(static_cast<const char*>(array.buffers[1]) + size * (array.offset + at), size);
  });
}

/// A unit of time, by the letter that ends its format.
struct TimeUnit {
  explicit TimeUnit(char letter)
      : per_second(letter == 's'   ? 1
                   : letter == 'm' ? 1'000
                   : letter == 'u' ? 1'000'000
                                   : 1'000'000'000),
        name(letter == 's'   ? "s"
             : letter == 'm' ? "ms"
             : letter == 'u' ? "us"
                             : "ns") {}

  std::int64_t microseconds(std::int64_t count) const {
    if (per_second > Interval::MICROS_PER_SEC) {
      if (count % 1000 == 0) return count / 1000;
      refuse(fmt::format("nanoseconds ({} ns), and its type holds only microseconds", count),
             "round it to microseconds first; a timestamp without a time zone can keep nanoseconds");
    }
    std::int64_t result = 0;
    if (__builtin_mul_overflow(count, Interval::MICROS_PER_SEC / per_second, &result)) refuse_range(count);
    return result;
  }

  [[noreturn]] void refuse_range(std::int64_t count) const {
    refuse(fmt::format("a time that is out of range ({} {})", count, name), "check its unit, or make it NULL");
  }

  std::int64_t per_second;
  const char* name;
};

/// DuckDB writes infinity as the largest number of any unit.
bool is_infinite(std::int64_t count) { return count == INT64_MAX || count == -INT64_MAX; }

ArrowColumnPtr make_timestamps(TimeUnit unit, bool has_zone) {
  const Id plain = unit.per_second == 1           ? Id::TIMESTAMP_SEC
                   : unit.per_second == 1'000     ? Id::TIMESTAMP_MS
                   : unit.per_second == 1'000'000 ? Id::TIMESTAMP
                                                  : Id::TIMESTAMP_NS;
  // DuckDB works in microseconds, from the start of a day on.
  const std::int64_t earliest = INT64_MIN / Interval::MICROS_PER_DAY * Interval::MICROS_PER_DAY;
  return fixed_width<std::int64_t>(has_zone ? Id::TIMESTAMP_TZ : plain, [=](std::int64_t count) {
    if (is_infinite(count)) return count;
    if (count == INT64_MIN) unit.refuse_range(count);
    if (!has_zone && plain == Id::TIMESTAMP_NS) return count;
    const std::int64_t microseconds = unit.microseconds(count);
    if (microseconds < earliest) unit.refuse_range(count);
    return has_zone ? microseconds : count;
  });
}

template <class T>
ArrowColumnPtr make_times(TimeUnit unit) {
  const bool is_fine = unit.per_second > Interval::MICROS_PER_SEC;
  return fixed_width<T>(is_fine ? Id::TIME_NS : Id::TIME, [=](std::int64_t count) {
    if (count < 0 || count > Interval::SECS_PER_DAY * unit.per_second) unit.refuse_range(count);
    return is_fine ? count : unit.microseconds(count);
  });
}

std::int32_t checked_days(std::int64_t days) {
  if (days < -INT32_MAX || days > INT32_MAX) {
    refuse(fmt::format("a date that is out of range (day {})", days), "check its unit, or make it NULL");
  }
  return static_cast<std::int32_t>(days);
}

std::int32_t whole_days(std::int64_t milliseconds) {
  constexpr std::int64_t per_day = Interval::MICROS_PER_DAY / 1000;
  if (milliseconds % per_day != 0) {
    refuse(fmt::format("a date with a time of day ({} ms)", milliseconds), "cast it to a timestamp");
  }
  return checked_days(milliseconds / per_day);
}

/// Gives null for a format of another kind.
ArrowColumnPtr make_temporal(std::string_view format) {
  if (format == "tdD") return fixed_width<std::int32_t>(Id::DATE, checked_days);
  if (format == "tdm") return fixed_width<std::int64_t>(Id::DATE, whole_days);
  if (format == "tts" || format == "ttm") return make_times<std::int32_t>(TimeUnit(format[2]));
  if (format == "ttu" || format == "ttn") return make_times<std::int64_t>(TimeUnit(format[2]));
  if (format.starts_with("ts") && format.size() >= 4) return make_timestamps(TimeUnit(format[2]), format.size() > 4);
  if (format.starts_with("tD") && format.size() == 3) {
    return fixed_width<std::int64_t>(Id::INTERVAL, [unit = TimeUnit(format[2])](std::int64_t count) {
      return interval_t{0, 0, unit.microseconds(count)};
    });
  }
  if (format == "tiM")
    return fixed_width<std::int32_t>(Id::INTERVAL, [](auto months) { return interval_t{months, 0, 0}; });
  if (format == "tiD") {
    return fixed_width<std::array<std::int32_t, 2>>(
        Id::INTERVAL, [](auto parts) { return interval_t{0, parts[0], std::int64_t{parts[1]} * 1000}; });
  }
  if (format != "tin") return nullptr;
  return fixed_width<interval_t>(Id::INTERVAL, [](interval_t in_nanoseconds) {
    return interval_t{in_nanoseconds.months, in_nanoseconds.days, TimeUnit('n').microseconds(in_nanoseconds.micros)};
  });
}

template <class T>
ArrowColumnPtr decimals(const WideDecimal& decimal, std::int64_t size_bytes) {
  return scalars(decimal.type(), [=](const ArrowArray& array, std::int64_t at) {
    const ByteView bytes(static_cast<const char*>(array.buffers[1]) + size_bytes * (array.offset + at), size_bytes);
    const std::optional<hugeint_t> digits = decimal.from_little_endian(bytes);
    if (!digits) {
      refuse(fmt::format("the value {}, which does not fit a {}", decimal.to_text(bytes), decimal.type().ToString()),
             "round it, or cast it to text");
    }
    if constexpr (std::is_same_v<T, hugeint_t>) {
      return *digits;
    } else {
      return static_cast<T>(digits->lower);
    }
  });
}

/// A decimal's format is "d:", the precision, the scale and perhaps the number of bits.
ArrowColumnPtr make_decimals(const std::string& format) {
  const std::vector<std::string> numbers = StringUtil::Split(format.substr(2), ',');
  const WideDecimal decimal(std::stoi(numbers.at(0)), std::stoi(numbers.at(1)));
  const std::int64_t size_bytes = numbers.size() > 2 ? std::stoi(numbers[2]) / 8 : 16;
  switch (decimal.type().InternalType()) {
    case PhysicalType::INT16:
      return decimals<std::int16_t>(decimal, size_bytes);
    case PhysicalType::INT32:
      return decimals<std::int32_t>(decimal, size_bytes);
    case PhysicalType::INT64:
      return decimals<std::int64_t>(decimal, size_bytes);
    default:
      return decimals<hugeint_t>(decimal, size_bytes);
  }
}

/// Gives null for a format of another kind.
ArrowColumnPtr make_numbers(const std::string& format) {
  if (format == "b")
    return scalars(Id::BOOLEAN, [](const ArrowArray& array, auto at) { return arrow_bit(array, 1, at); });
  if (format == "c") return fixed_width<std::int8_t>(Id::TINYINT);
  if (format == "s") return fixed_width<std::int16_t>(Id::SMALLINT);
  if (format == "i") return fixed_width<std::int32_t>(Id::INTEGER);
  if (format == "l") return fixed_width<std::int64_t>(Id::BIGINT);
  if (format == "C") return fixed_width<std::uint8_t>(Id::UTINYINT);
  if (format == "S") return fixed_width<std::uint16_t>(Id::USMALLINT);
  if (format == "I") return fixed_width<std::uint32_t>(Id::UINTEGER);
  if (format == "L") return fixed_width<std::uint64_t>(Id::UBIGINT);
  if (format == "e") return fixed_width<std::uint16_t>(Id::FLOAT, from_half);
  if (format == "f") return fixed_width<float>(Id::FLOAT);
  if (format == "g") return fixed_width<double>(Id::DOUBLE);
  // These two are Polars' own.
  if (format == "_pli128") return fixed_width<hugeint_t>(Id::HUGEINT);
  if (format == "_plu128") return fixed_width<duckdb::uhugeint_t>(Id::UHUGEINT);
  return format.starts_with("d:") ? make_decimals(format) : nullptr;
}

/// Null for an extension type that DuckDB does not know, which is read as what it is stored as.
ArrowColumnPtr make_extension(ClientContext& context, ArrowSchema schema) {
  const auto known = duckdb::ArrowType::GetTypeFromSchema(context, schema);
  if (!known->HasExtension()) return nullptr;
  const LogicalType type = known->GetDuckType();
  switch (type.id()) {
    case Id::BOOLEAN:
      return fixed_width<std::int8_t>(type, [](std::int8_t byte) { return byte != 0; });
    case Id::UUID:
      return fixed_width<std::array<std::uint8_t, 16>>(type,
                                                       [](auto bytes) { return duckdb::UUID::FromBlob(bytes.data()); });
    case Id::HUGEINT:
    case Id::UHUGEINT:
      return fixed_width<hugeint_t>(type);
    case Id::TIME_TZ:
      return fixed_width<std::int64_t>(type);
    case Id::GEOMETRY:
      return std::make_unique<Geometries>(type, make_strings(LogicalType::BLOB, schema.format));
    default:
      return make_strings(type, schema.format);
  }
}

}  // namespace

ArrowColumnPtr make_arrow_scalars(ClientContext& context, const ArrowSchema& type) {
  const std::string format = type.format;
  ArrowColumnPtr column;
  if (duckdb::ArrowSchemaMetadata(type.metadata).HasExtension()) column = make_extension(context, type);
  if (!column && format == "n") column = std::make_unique<Nulls>();
  if (!column) column = make_numbers(format);
  if (!column) column = make_temporal(format);
  if (!column) column = make_strings(format.ends_with('u') || format == "U" ? Id::VARCHAR : Id::BLOB, format);
  if (column) return column;
  throw UnsupportedError(fmt::format("it has the Arrow type {:?}, which SQL lacks", format), "cast it to another type");
}

}  // namespace lakelet

// Decodes times, timestamps and durations. Each is first read whole, as a Span, and is stored only if its type holds
// it.
#include <regex>

#include "columnar/parquet/parquet_leaf_decoder.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using duckdb_parquet::ConvertedType;
using duckdb_parquet::Type;
using Id = LogicalTypeId;

constexpr std::int64_t day_micros = duckdb::Interval::MICROS_PER_DAY;
constexpr std::int64_t second_micros = duckdb::Interval::MICROS_PER_SEC;

/// The time since 1970 or since midnight, or a duration.
struct Span {
  static Span of_nanos(std::int64_t nanos) {
    const std::int64_t rest = (nanos % 1000 + 1000) % 1000;
    return {nanos / 1000 - (nanos % 1000 < 0 ? 1 : 0), rest};
  }

  Int128 micros = 0;
  /// The nanoseconds beyond `micros`, from 0 to 999.
  std::int64_t nanos = 0;
};

/// What a stored integer counts.
struct Unit {
  enum class Kind : std::uint8_t { micros, nanos, months, business_days };

  Kind kind = Kind::micros;
  /// One stored unit is `size` of `kind`, and the stored 0 starts `origin` of `kind` after 1970.
  std::int64_t size = 1;
  std::int64_t origin = 0;

  static Unit per_second(std::int64_t count) {
    return count > second_micros ? Unit{Kind::nanos} : Unit{Kind::micros, second_micros / count};
  }

  Span span(std::int64_t count) const {
    if (kind == Kind::nanos) return Span::of_nanos(count);
    const Int128 total = Int128{count} * size + origin;
    return {kind == Kind::micros ? total : first_day(total) * day_micros};
  }

  /// The day, counted from 1970, on which that month or business day starts.
  Int128 first_day(Int128 total) const {
    const auto floor_divide = [](Int128 a, int b) { return (a - (a < 0 ? b - 1 : 0)) / b; };
    // The first day of 1970 was a Thursday, three days into its week.
    if (kind == Kind::business_days) return total + 2 * floor_divide(total + 3, 5);
    // The calendar repeats every 400 years, which are 146,097 days.
    const Int128 cycles = floor_divide(total, 400 * 12);
    const auto month = static_cast<std::int32_t>(total - cycles * 400 * 12);
    return cycles * 146'097 + duckdb::Date::FromDate(1970 + month / 12, month % 12 + 1, 1).days;
  }
};

/// pandas numbers the periods of a frequency such as "2Q-JUN" in single quarters, here of years that end in June.
std::optional<Unit> period_unit(const std::string& frequency) {
  static const std::regex pattern(R"(\d{0,18}([A-Za-z]{1,3})(?:-([A-Z]{3}))?)");
  std::smatch match;
  if (!std::regex_match(frequency, match, pattern)) return std::nullopt;
  const auto is = [&](auto... names) { return ((match[1] == names) || ...); };
  const auto anchor = [&](std::string_view names, const char* usual) -> std::optional<std::int64_t> {
    const std::size_t at = names.find(match[2].matched ? match[2].str() : usual);
    return at == std::string_view::npos ? std::nullopt : std::optional(static_cast<std::int64_t>(at / 4));
  };
  if (is("Y", "YE", "A", "Q", "QE")) {
    const auto last = anchor("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", "DEC");
    return last ? std::optional(Unit{Unit::Kind::months, is("Q", "QE") ? 3 : 12, *last - 11}) : std::nullopt;
  }
  if (is("W")) {
    const auto last = anchor("SUN MON TUE WED THU FRI SAT", "SUN");
    return last ? std::optional(Unit{Unit::Kind::micros, 7 * day_micros, (*last - 10) * day_micros}) : std::nullopt;
  }
  if (is("M", "ME")) return Unit{Unit::Kind::months};
  if (is("B")) return Unit{Unit::Kind::business_days};
  if (is("D")) return Unit{Unit::Kind::micros, day_micros};
  if (is("h", "H")) return Unit{Unit::Kind::micros, 3600 * second_micros};
  if (is("min", "T")) return Unit{Unit::Kind::micros, 60 * second_micros};
  if (is("s", "S")) return Unit::per_second(1);
  if (is("ms", "L")) return Unit::per_second(1'000);
  if (is("us", "U")) return Unit::per_second(1'000'000);
  return is("ns", "N") ? std::optional(Unit{Unit::Kind::nanos}) : std::nullopt;
}

/// The two ends of a 64-bit integer stand for the infinities.
bool is_finite(Int128 count) { return count > -INT64_MAX && count < INT64_MAX; }

/// INT96 counts days from 4713 BC. A day before that is no date, but an overflow in its writer.
constexpr std::int64_t julian_days_to_1970 = 2'440'588;

/// Sets a row of an array of that type. Returns false if the type does not hold all of the span.
bool store(const Span& span, Id type, void* values, idx_t row) {
  const bool counts_nanos = type == Id::TIMESTAMP_NS || type == Id::TIME_NS;
  const Int128 exact = counts_nanos ? span.micros * 1000 + span.nanos : span.micros;
  if (!is_finite(exact) || (!counts_nanos && span.nanos != 0)) return false;
  const auto count = static_cast<std::int64_t>(exact);
  if (type == Id::DATE) {
    static_cast<duckdb::date_t*>(values)[row] = duckdb::Timestamp::GetDate(duckdb::timestamp_t(count));
  } else if (type == Id::INTERVAL) {
    static_cast<duckdb::interval_t*>(values)[row] = duckdb::Interval::FromMicro(count);
  } else if (type == Id::TIME_TZ) {
    static_cast<duckdb::dtime_tz_t*>(values)[row] = {duckdb::dtime_t(count), 0};
  } else {
    static_cast<std::int64_t*>(values)[row] = count;
  }
  return true;
}

class TimeDecoder final : public LeafDecoder {
 public:
  /// `unit` is none for INT96. `is_known_to_duckdb` says whether Parquet's own schema gives `usual`.
  TimeDecoder(Id usual, std::optional<Unit> unit, bool is_known_to_duckdb)
      : LeafDecoder(usual), usual_(usual), unit_(unit), is_known_to_duckdb_(is_known_to_duckdb) {}

  bool agrees_with_duckdb() const override { return is_known_to_duckdb_ && type_.id() == usual_; }

  void set_target_type(const LogicalType& wanted) override {
    // INT96 does not say whether it has a zone, and is in UTC if it has.
    if (wanted.id() == finer_type() || (wanted.id() == Id::TIMESTAMP_TZ && !unit_)) type_ = wanted;
    if (wanted.id() == Id::VARCHAR && usual_ != Id::DATE) type_ = LogicalType::VARCHAR;
  }

  /// A type with a zone does not turn by itself into one without.
  bool can_widen() const override { return finer_type() && (usual_ == Id::TIMESTAMP || usual_ == Id::TIME); }

  void widen_for(Vector& stored, idx_t rows) override {
    const duckdb::ValidityMask& present = FlatVector::Validity(stored);
    const void* values = FlatVector::GetData(stored);
    for (idx_t row = 0; row < rows; ++row) {
      if (!present.RowIsValid(row) || is_infinite(values, row) || span_at(values, row).nanos == 0) continue;
      type_ = finer_type().value_or(usual_);
      return;
    }
  }

  std::optional<Misfit> decode(Vector& stored, Vector& result, idx_t rows) const override {
    const duckdb::ValidityMask& present = FlatVector::Validity(stored);
    const void* values = FlatVector::GetData(stored);
    void* decoded = FlatVector::GetData(result);
    const Id type = type_.id();
    for (idx_t row = 0; row < rows; ++row) {
      if (!present.RowIsValid(row)) continue;
      if (is_infinite(values, row)) {
        const duckdb::timestamp_t infinity(static_cast<const std::int64_t*>(values)[row]);
        result.SetValue(row, duckdb::Value::TIMESTAMP(infinity));
        continue;
      }
      const Span span = span_at(values, row);
      if (!is_valid(span) || (type != Id::VARCHAR && !store(span, type, decoded, row))) {
        return Misfit{row, text_of(span), type_};
      }
      if (type == Id::VARCHAR) result.SetValue(row, duckdb::Value(text_of(span)));
    }
    return std::nullopt;
  }

 private:
  bool is_time() const { return usual_ == Id::TIME || usual_ == Id::TIME_TZ; }
  bool has_zone() const { return usual_ == Id::TIME_TZ || usual_ == Id::TIMESTAMP_TZ; }

  /// The type that holds the column's nanoseconds, if it can have any.
  std::optional<Id> finer_type() const {
    if (usual_ == Id::INTERVAL || (unit_ && unit_->kind != Unit::Kind::nanos)) return std::nullopt;
    return is_time() ? Id::TIME_NS : Id::TIMESTAMP_NS;
  }

  bool is_infinite(const void* values, idx_t row) const {
    if (!unit_ || !is_known_to_duckdb_ || is_time()) return false;
    const std::int64_t count = static_cast<const std::int64_t*>(values)[row];
    return count == INT64_MAX || count == -INT64_MAX;
  }

  Span span_at(const void* values, idx_t row) const {
    if (unit_) return unit_->span(static_cast<const std::int64_t*>(values)[row]);
    const char* bytes = static_cast<const string_t*>(values)[row].GetData();
    Span span = Span::of_nanos(load<std::int64_t>(bytes));
    span.micros += Int128{load<std::int32_t>(bytes + sizeof(std::int64_t)) - julian_days_to_1970} * day_micros;
    return span;
  }

  bool is_valid(const Span& span) const {
    if (is_time()) return span.micros >= 0 && span.micros * 1000 + span.nanos <= Int128{day_micros} * 1000;
    if (usual_ == Id::INTERVAL) return true;
    // The first day of a TIMESTAMP must be a whole one.
    const std::int64_t least = unit_ ? INT64_MIN / day_micros * day_micros : -julian_days_to_1970 * day_micros;
    return span.micros >= least && is_finite(span.micros);
  }

  std::string text_of(const Span& span) const {
    const bool is_moment = !is_time() && usual_ != Id::INTERVAL;
    if (is_moment && !is_valid(span)) {
      return fmt::format("{} microseconds from 1970{}", span.micros, unit_ ? "" : ", an INT96 that is out of range,");
    }
    const Int128 signed_nanos = span.micros * 1000 + span.nanos;
    const Int128 second_nanos = Int128{second_micros} * 1000;
    Int128 nanos = signed_nanos < 0 ? -signed_nanos : signed_nanos;
    std::string text = signed_nanos < 0 ? "-" : "";
    if (is_moment) {
      const duckdb::date_t day =
          duckdb::Timestamp::GetDate(duckdb::timestamp_t(static_cast<std::int64_t>(span.micros)));
      nanos = signed_nanos - Int128{day.days} * day_micros * 1000;
      text = duckdb::Date::ToString(day) + " ";
    }
    const Int128 seconds = nanos / second_nanos;
    std::string fraction = fmt::format(".{:09}", nanos % second_nanos);
    fraction.erase(fraction.find_last_not_of(".0") + 1);
    return fmt::format("{}{:02}:{:02}:{:02}{}{}", text, seconds / 3600, seconds / 60 % 60, seconds % 60, fraction,
                       has_zone() ? "+00" : "");
  }

  /// The column's type, unless its values or the caller need another.
  Id usual_;
  std::optional<Unit> unit_;
  bool is_known_to_duckdb_;
};

std::unique_ptr<LeafDecoder> make_period_decoder(const std::string& column, const std::string& frequency) {
  const std::optional<Unit> unit = period_unit(frequency);
  if (!unit) {
    throw UnsupportedError(fmt::format("column {} holds pandas periods of the unknown frequency {}", column, frequency),
                           "convert them with to_timestamp() before you write the file");
  }
  const bool is_shorter_than_day =
      unit->kind == Unit::Kind::nanos || (unit->kind == Unit::Kind::micros && unit->size < day_micros);
  return std::make_unique<TimeDecoder>(is_shorter_than_day ? Id::TIMESTAMP : Id::DATE, unit, false);
}

}  // namespace

std::unique_ptr<LeafDecoder> make_time_decoder(const duckdb_parquet::SchemaElement& leaf, const ArrowLeaf& arrow) {
  const duckdb_parquet::LogicalType& logical = leaf.logicalType;
  if (logical.__isset.UNKNOWN) return nullptr;
  if (leaf.type == Type::INT96) return std::make_unique<TimeDecoder>(Id::TIMESTAMP, std::nullopt, true);
  if (leaf.type != Type::INT64) return nullptr;
  const auto known = [](Id type, std::int64_t units_per_second) {
    return std::make_unique<TimeDecoder>(type, Unit::per_second(units_per_second), true);
  };
  if (logical.__isset.TIMESTAMP) {
    const Id type = logical.TIMESTAMP.isAdjustedToUTC ? Id::TIMESTAMP_TZ : Id::TIMESTAMP;
    if (logical.TIMESTAMP.unit.__isset.MILLIS) return known(type, 1'000);
    return logical.TIMESTAMP.unit.__isset.NANOS && type == Id::TIMESTAMP_TZ ? known(type, 1'000'000'000) : nullptr;
  }
  if (logical.__isset.TIME) {
    const Id type = logical.TIME.isAdjustedToUTC ? Id::TIME_TZ : Id::TIME;
    return logical.TIME.unit.__isset.NANOS ? known(type, 1'000'000'000) : nullptr;
  }
  if (has_converted_type(leaf, ConvertedType::TIMESTAMP_MILLIS)) return known(Id::TIMESTAMP, 1'000);
  if (leaf.__isset.converted_type && !has_converted_type(leaf, ConvertedType::INT_64)) return nullptr;
  if (arrow.frequency) return make_period_decoder(leaf.name, *arrow.frequency);
  if (!arrow.units_per_second) return nullptr;
  return std::make_unique<TimeDecoder>(Id::INTERVAL, Unit::per_second(*arrow.units_per_second), false);
}

}  // namespace lakelet

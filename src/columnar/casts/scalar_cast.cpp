#include "columnar/casts/scalar_cast.h"

#include <cmath>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <utf8proc_wrapper.hpp>

#include "columnar/casts/exact_text.h"
#include "columnar/casts/widening.h"
#include "columnar/vectors.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;
using Row = std::optional<idx_t>;

ByteView text_at(Vector& column, idx_t row) {
  const string_t& text = FlatVector::GetData<string_t>(column)[row];
  return {text.GetData(), text.GetSize()};
}

double number_at(Vector& column, idx_t row) {
  return column.GetType().id() == Id::FLOAT ? FlatVector::GetData<float>(column)[row]
                                            : FlatVector::GetData<double>(column)[row];
}

/// Returns the size from which a floating-point type skips whole numbers.
double first_inexact_integer(const LogicalType& type) { return type.id() == Id::FLOAT ? 0x1p24 : 0x1p53; }

/// Returns how many digits of a second the type holds, or nothing if it is not a type for times.
std::optional<std::size_t> fraction_digits_of(const LogicalType& type) {
  switch (type.id()) {
    case Id::DATE:
    case Id::TIMESTAMP_SEC:
      return 0;
    case Id::TIMESTAMP_MS:
      return 3;
    case Id::TIME:
    case Id::TIME_TZ:
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_TZ:
    case Id::INTERVAL:
      return 6;
    case Id::TIME_NS:
    case Id::TIMESTAMP_NS:
      return 9;
    default:
      return std::nullopt;
  }
}

bool is_local_moment(const LogicalType& type) { return time_precision(type) != 0; }

bool holds_time(const LogicalType& type, ByteView text) {
  const TimeText time(text);
  if (time.fraction_digits > *fraction_digits_of(type)) return false;
  const Id id = type.id();
  if (id == Id::INTERVAL) {
    const auto names = [&](ByteView unit) { return text.find(unit) != ByteView::npos; };
    return time.fraction_digits <= (names("micro") || names("us") ? 0 : names("milli") || names("ms") ? 3 : 6);
  }
  if (time.has_offset && id != Id::TIMESTAMP_TZ && id != Id::TIME_TZ) return false;
  return id == Id::TIMESTAMP_TZ || is_local_moment(type) ? !time.has_short_year : !time.has_date;
}

/// A DOUBLE tells all decimals of up to so many digits apart. Beyond that, DuckDB's arithmetic adds digits of its own.
constexpr std::uint8_t double_digits = 15;

bool is_long_decimal(const LogicalType& type) {
  return type.id() == Id::DECIMAL && DecimalType::GetWidth(type) > double_digits;
}

/// A long decimal is checked by its digits, which takes microseconds. This returns a short decimal that most
/// values also fit, and through which the cast is quick.
std::optional<LogicalType> short_decimal_between(const LogicalType& from, const LogicalType& to) {
  const LogicalType& decimal = from.id() == Id::DECIMAL ? from : to;
  const LogicalType& other = from.id() == Id::DECIMAL ? to : from;
  if (!is_long_decimal(decimal) || (!other.IsFloating() && other.id() != Id::VARCHAR)) return std::nullopt;
  constexpr std::uint8_t most_scale = 6;
  return LogicalType::DECIMAL(double_digits, std::min(DecimalType::GetScale(decimal), most_scale));
}

/// Some casts give NULL for what they cannot read, and report no failure. Only JSON's null becomes NULL by right.
Row find_lost_value(Vector& source, Vector& result, idx_t rows) {
  if (source.GetType().IsJSONType() || FlatVector::Validity(result).AllValid()) return std::nullopt;
  duckdb::UnifiedVectorFormat given;
  source.ToUnifiedFormat(rows, given);
  for (idx_t row = 0; row < rows; ++row) {
    if (FlatVector::IsNull(result, row) && given.validity.RowIsValid(given.sel->get_index(row))) return row;
  }
  return std::nullopt;
}

class ScalarCast {
 public:
  ScalarCast(ClientContext& context, idx_t rows) : context_(context), rows_(rows) {}

  Row run(Vector& source, Vector& result) const {
    const LogicalType& from = source.GetType();
    const LogicalType& to = result.GetType();
    if (from == to) {
      result.Reference(source);
      return std::nullopt;
    }
    // DuckDB has no cast between the two times.
    const bool are_times =
        (from.id() == Id::TIME && to.id() == Id::TIME_NS) || (from.id() == Id::TIME_NS && to.id() == Id::TIME);
    if (from.id() == Id::ENUM || are_times) return by_way_of(LogicalType::VARCHAR, source, result);
    if (to.id() == Id::VARCHAR && !to.IsJSONType()) return to_text(source, result);
    if (to.id() == Id::UNION || from.id() == Id::UNION) return compared_as(LogicalType::VARCHAR, source, result);
    if (to.IsJSONType() || to.id() == Id::VARIANT) return cast_lossily(context_, source, result, rows_);
    if (const std::optional<LogicalType> narrow = short_decimal_between(from, to)) {
      Vector between = make(*narrow);
      if (!run(source, between)) return run(between, result);
    }
    if (from.id() == Id::VARCHAR) return from_text(source, result, /*may_be_code=*/true);
    if (from.IsNumeric() && to.IsNumeric()) return between_numbers(source, result);
    if (from.id() == Id::TIMESTAMP_TZ && is_local_moment(to)) {
      // DuckDB's cast would move it to the connection's zone.
      Vector in_utc = make(LogicalType::TIMESTAMP);
      in_utc.Reinterpret(source);
      return run(in_utc, result);
    }
    if (is_local_moment(from) && from.id() != Id::TIMESTAMP && to.id() != Id::TIMESTAMP &&
        (is_local_moment(to) || to.id() == Id::TIMESTAMP_TZ)) {
      return by_way_of(LogicalType::TIMESTAMP, source, result);
    }
    return compared_as(from, source, result);
  }

 private:
  Vector make(const LogicalType& type) const { return Vector(type, rows_); }

  /// Returns DuckDB's own cast of `source`, with NULL for each row that cannot be cast.
  Vector as(const LogicalType& type, Vector& source) const {
    Vector result = make(type);
    cast_lossily(context_, source, result, rows_);
    return result;
  }

  template <class Fits>
  Row first_unfit(Vector& column, Fits fits) const {
    for (idx_t row = 0; row < rows_; ++row) {
      if (!FlatVector::IsNull(column, row) && !fits(row)) return row;
    }
    return std::nullopt;
  }

  Row by_way_of(const LogicalType& type, Vector& source, Vector& result) const {
    Vector between = make(type);
    const Row unfit = run(source, between);
    return earlier_row(unfit, run(between, result));
  }

  /// Casts, and then compares each value with its result in a type that shows any loss.
  Row compared_as(const LogicalType& witness, Vector& source, Vector& result) const {
    const Row failed = cast_lossily(context_, source, result, rows_);
    // DuckDB makes a union of a NULL member out of a NULL.
    if (result.GetType().id() == Id::UNION) copy_nulls(source, result, rows_);
    Vector before = as(witness, source);
    Vector after = as(witness, result);
    SelectionVector changed(rows_);
    if (duckdb::VectorOperations::DistinctFrom(before, after, nullptr, rows_, &changed, nullptr) == 0) return failed;
    return earlier_row(failed, changed.get_index(0));
  }

  Row to_text(Vector& source, Vector& result) const {
    if (source.GetType().id() == Id::BLOB) {
      // DuckDB's cast would escape the bytes.
      result.Reinterpret(source);
      return first_unfit(source, [&](idx_t row) {
        const ByteView bytes = text_at(source, row);
        return duckdb::Utf8Proc::IsValid(bytes.data(), bytes.size());
      });
    }
    if (const LogicalType wider = with_whole_digit(source.GetType()); wider != source.GetType()) {
      return by_way_of(wider, source, result);
    }
    const Row failed = cast_lossily(context_, source, result, rows_);
    // A whole float is mostly an integer that stood beside a gap, and "7.0" would be another key than "7".
    for (idx_t row = 0; row < rows_ && source.GetType().IsFloating(); ++row) {
      if (FlatVector::IsNull(result, row)) continue;
      const ByteView text = text_at(result, row);
      if (!text.ends_with(".0")) continue;
      if (std::abs(number_at(source, row)) >= first_inexact_integer(source.GetType())) continue;
      FlatVector::GetData<string_t>(result)[row] = string_t(text.data(), text.size() - 2);
    }
    return failed;
  }

  Row from_text(Vector& source, Vector& result, bool may_be_code) const {
    const LogicalType& to = result.GetType();
    Row unfit = to.id() == Id::DATE ? compared_as(LogicalType::TIMESTAMP, source, result)
                                    : cast_lossily(context_, source, result, rows_);
    const auto require = [&](auto fits) {
      unfit = earlier_row(unfit, first_unfit(result, [&](idx_t row) { return fits(text_at(source, row), row); }));
    };
    if (fraction_digits_of(to)) require([&](ByteView text, idx_t /*row*/) { return holds_time(to, text); });
    if (to.id() == Id::BLOB) {
      // A backslash starts an escape, which is meant as one only if a BLOB would be printed so.
      Vector printed = as(LogicalType::VARCHAR, result);
      require(
          [&](ByteView text, idx_t row) { return text.find('\\') == ByteView::npos || text == text_at(printed, row); });
    }
    if (to.id() == Id::TIMESTAMP_TZ) {
      // A clock time that the connection's zone skips would be moved by an hour.
      Vector written = as(LogicalType::TIMESTAMP, source);
      Vector kept = as(LogicalType::TIMESTAMP, result);
      require([&](ByteView text, idx_t row) {
        return TimeText(text).has_zone || FlatVector::IsNull(written, row) ||
               written.GetValue(row) == kept.GetValue(row);
      });
    }
    if (!to.IsNumeric() && to.id() != Id::BIGNUM) return unfit;
    if (may_be_code) require([](ByteView text, idx_t /*row*/) { return !has_leading_zero(text); });
    if (to.id() == Id::FLOAT) {
      require([&](ByteView text, idx_t row) { return keeps_digits(text, FlatVector::GetData<float>(result)[row]); });
    } else if (to.id() == Id::DOUBLE) {
      require([&](ByteView text, idx_t row) { return keeps_digits(text, FlatVector::GetData<double>(result)[row]); });
    } else {
      Vector printed = as(LogicalType::VARCHAR, result);
      require([&](ByteView text, idx_t row) { return is_same_number(text, text_at(printed, row)); });
    }
    return unfit;
  }

  Row between_numbers(Vector& source, Vector& result) const {
    const LogicalType& from = source.GetType();
    const LogicalType& to = result.GetType();
    if (from.id() == Id::DOUBLE && to.id() == Id::FLOAT) return to_float(source, result);
    const auto needs_digits = [](const LogicalType& floating, const LogicalType& other) {
      return floating.IsFloating() && other.id() == Id::DECIMAL &&
             (floating.id() == Id::FLOAT || is_long_decimal(other));
    };
    Row unfit;
    if (needs_digits(from, to) || needs_digits(to, from)) {
      Vector text = as(LogicalType::VARCHAR, source);
      unfit = from_text(text, result, /*may_be_code=*/false);
    } else {
      unfit = compared_as(from, source, result);
    }
    if (!from.IsFloating() || to.IsFloating()) return unfit;
    // Such a float may be an integer that was rounded on its way here.
    const double limit = first_inexact_integer(from);
    return earlier_row(unfit, first_unfit(source, [&](idx_t row) { return std::abs(number_at(source, row)) < limit; }));
  }

  /// Python has only doubles to give, so 0.1 fits: the FLOAT prints as the same number.
  Row to_float(Vector& source, Vector& result) const {
    const Row failed = cast_lossily(context_, source, result, rows_);
    return earlier_row(failed, first_unfit(result, [&](idx_t row) {
                         const double given = number_at(source, row);
                         const float kept = FlatVector::GetData<float>(result)[row];
                         return given == kept || keeps_digits(fmt::format("{}", given), kept);
                       }));
  }

  ClientContext& context_;
  idx_t rows_;
};

}  // namespace

std::optional<idx_t> cast_lossily(ClientContext& context, Vector& source, Vector& result, idx_t rows) {
  try {
    std::string problem;
    const bool casts_all = duckdb::VectorOperations::TryCast(context, source, result, rows, &problem);
    result.Flatten(rows);
    if (casts_all) return find_lost_value(source, result, rows);
    for (idx_t row = 0; row < rows; ++row) {
      duckdb::Value value = source.GetValue(row);
      if (!value.IsNull() && (!value.TryCastAs(context, result.GetType()) || value.IsNull())) return row;
    }
  } catch (const duckdb::Exception&) {
    // Some casts throw although they were asked not to, and some pairs of types have no cast.
    set_all_null(result, rows);
    for (idx_t row = 0; row < rows; ++row) {
      try {
        result.SetValue(row, source.GetValue(row).CastAs(context, result.GetType()));
      } catch (const duckdb::Exception&) {
        return row;
      }
    }
    return std::nullopt;
  }
  return find_value(source, rows);
}

std::optional<idx_t> cast_scalars(ClientContext& context, Vector& source, Vector& result, idx_t rows) {
  return ScalarCast(context, rows).run(source, result);
}

}  // namespace lakelet

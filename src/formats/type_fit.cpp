#include "formats/type_fit.h"

namespace lakelet {

std::uint64_t count_of(const Shape& shape, const Looks& looks) {
  std::uint64_t count = 0;
  for (const Look look : looks) count += shape[look].count;
  return count;
}

Looks other_looks(const Shape& shape, const Looks& expected) {
  Looks others;
  for (std::size_t i = 0; i < look_count; ++i) {
    const auto look = static_cast<Look>(i);
    if (shape[look].count != 0 && look != Look::missing && std::ranges::count(expected, look) == 0)
      others.push_back(look);
  }
  return others;
}

Looks looks_held_by(const LogicalType& type) {
  using Id = LogicalTypeId;
  using enum Look;
  if (type.id() == Id::BIGINT || type.id() == Id::HUGEINT) return {integer, long_integer, whole};
  if (type.id() == Id::DOUBLE || type.id() == Id::DECIMAL) return {integer, long_integer, huge_integer, whole, decimal};
  if (type.id() == Id::BOOLEAN) return {boolean};
  if (type.id() == Id::DATE) return {date, date_or_version};
  if (type.id() == Id::TIMESTAMP || type.id() == Id::TIMESTAMP_NS) return {date, date_or_version, timestamp};
  if (type.id() == Id::TIMESTAMP_TZ) return {instant};
  if (type.id() == Id::TIME || type.id() == Id::TIME_NS) return {time};
  if (type.id() == Id::INTERVAL) return {time, duration};
  if (type.id() == Id::STRUCT) return {object};
  return type.id() == Id::LIST ? Looks{list} : Looks{};
}

bool has_room(const LogicalType& type, const Shape& shape) {
  using Id = LogicalTypeId;
  const Digits& digits = shape.demands.digits;
  if (type.id() == Id::DECIMAL) {
    const int scale = DecimalType::GetScale(type);
    return digits.places <= scale && digits.whole <= DecimalType::GetWidth(type) - scale;
  }
  if (type.id() == Id::TIMESTAMP_NS || type.id() == Id::TIME_NS) return digits.places <= nanosecond_places;
  return type.IsIntegral() || shape.too_precise.count == 0;
}

bool widens_for(const LogicalType& type, Look look) {
  if (type.IsNumeric()) return look <= Look::code;
  return (type.id() == LogicalTypeId::DATE && look == Look::timestamp) ||
         (type.id() == LogicalTypeId::TIME && look == Look::duration);
}

std::optional<LogicalType> decimal_for(const Digits& digits) {
  constexpr int width = most_decimal_digits;
  if (digits.whole + digits.places > width) return std::nullopt;
  const int scale = digits.whole + digits.written_places <= width ? digits.written_places : digits.places;
  return LogicalType::DECIMAL(width, static_cast<std::uint8_t>(scale));
}

std::optional<UnfitValues> find_unfit_values(const LogicalType& type, const Shape& shape) {
  using enum Look;
  if (shape[code].count != 0) return UnfitValues{shape[code], "would lose digits as", LogicalType::VARCHAR};
  if (type.IsFloating() && !has_room(type, shape) && other_looks(shape, looks_held_by(LogicalType::DOUBLE)).empty()) {
    // The stored values need places too, and are not read just for a hint.
    Digits digits = shape.demands.digits;
    digits.widen({.written_places = 9});
    return UnfitValues{shape.too_precise, "would lose digits as", decimal_for(digits).value_or(LogicalType::VARCHAR)};
  }
  if (type.IsIntegral() && shape[decimal].count != 0) return UnfitValues{shape[decimal], "is not", LogicalType::DOUBLE};
  if (shape[number_with_unit].count != 0)
    return UnfitValues{shape[number_with_unit], "is text, and not", LogicalType::VARCHAR};
  return std::nullopt;
}

}  // namespace lakelet

#include "columnar/casts/widening.h"

#include <cmath>

#include "columnar/type_json.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

/// The number of bits that an integer type has for its values above zero.
unsigned integer_bits(const LogicalType& type) {
  return 8 * static_cast<unsigned>(duckdb::GetTypeIdSize(type.InternalType())) - (type.IsSigned() ? 1 : 0);
}

bool widens_integer(const LogicalType& from, const LogicalType& to) {
  if (to.IsIntegral()) return integer_bits(from) < integer_bits(to) && (to.IsSigned() || !from.IsSigned());
  if (to.id() != Id::DECIMAL || DecimalType::GetScale(to) != 0) return false;
  return DecimalType::GetWidth(to) > integer_bits(from) * std::log10(2.0);
}

bool widens(const LogicalType& from, const LogicalType& to, bool to_double) {
  if (same_type(from, to)) return true;
  if (to.id() == Id::DOUBLE) {
    return to_double && (from.id() == Id::FLOAT || (from.IsIntegral() && integer_bits(from) <= 32));
  }
  if (from.IsIntegral()) return widens_integer(from, to);
  if (from.id() != Id::DECIMAL || to.id() != Id::DECIMAL) return false;
  return DecimalType::GetScale(from) == DecimalType::GetScale(to) &&
         DecimalType::GetWidth(from) < DecimalType::GetWidth(to);
}

std::optional<LogicalType> wider_struct(const LogicalType& a, const LogicalType& b) {
  StructMembers members = StructType::GetChildTypes(a);
  for (const auto& other : StructType::GetChildTypes(b)) {
    const auto own = std::ranges::find_if(
        members, [&](const auto& member) { return StringUtil::CIEquals(member.first, other.first); });
    if (own == members.end()) {
      members.push_back(other);
    } else if (const std::optional<LogicalType> type = wider_type(own->second, other.second)) {
      own->second = *type;
    } else {
      return std::nullopt;
    }
  }
  return LogicalType::STRUCT(std::move(members));
}

}  // namespace

bool can_widen(const LogicalType& from, const LogicalType& to) { return widens(from, to, true); }

bool widening_keeps_bytes(const LogicalType& from, const LogicalType& to) { return widens(from, to, false); }

int time_precision(const LogicalType& type) {
  constexpr std::array order = {Id::DATE, Id::TIMESTAMP_SEC, Id::TIMESTAMP_MS, Id::TIMESTAMP, Id::TIMESTAMP_NS};
  const auto* const found = std::ranges::find(order, type.id());
  return found == order.end() ? 0 : static_cast<int>(found - order.begin()) + 1;
}

std::optional<LogicalType> wider_type(const LogicalType& a, const LogicalType& b) {
  if (a == b || b.id() == Id::SQLNULL) return a;
  if (a.id() == Id::SQLNULL) return b;
  if (a.IsNumeric() && b.IsNumeric()) {
    return a.IsFloating() || b.IsFloating() ? LogicalType::DOUBLE : LogicalType::ForceMaxLogicalType(a, b);
  }
  if (time_precision(a) != 0 && time_precision(b) != 0) return time_precision(a) > time_precision(b) ? a : b;
  if (std::minmax({a.id(), b.id()}) == std::minmax({Id::TIME, Id::TIME_NS})) return LogicalType::TIME_NS;
  if (a.id() != b.id()) return std::nullopt;
  if (a.id() == Id::STRUCT) return wider_struct(a, b);
  if (a.id() == Id::VARCHAR) return LogicalType::VARCHAR;
  if (a.id() == Id::LIST) {
    const auto item = wider_type(ListType::GetChildType(a), ListType::GetChildType(b));
    if (item) return LogicalType::LIST(*item);
  }
  if (a.id() == Id::MAP) {
    const auto key = wider_type(duckdb::MapType::KeyType(a), duckdb::MapType::KeyType(b));
    const auto value = wider_type(duckdb::MapType::ValueType(a), duckdb::MapType::ValueType(b));
    if (key && value) return LogicalType::MAP(*key, *value);
  }
  return std::nullopt;
}

bool is_widening(const LogicalType& from, const LogicalType& to) {
  if (to.IsFloating()) return can_widen(from, to);
  // A decimal that has all 38 digits can only grow by giving up whole ones.
  if (from.id() == Id::DECIMAL && to.id() == Id::DECIMAL && DecimalType::GetWidth(to) == most_decimal_digits) {
    return DecimalType::GetScale(to) >= DecimalType::GetScale(from);
  }
  return wider_type(from, to) == to;
}

bool is_narrowing(const LogicalType& from, const LogicalType& to) {
  if (from.id() == Id::VARCHAR) return to.IsNumeric() || to.IsTemporal() || to.id() == Id::BOOLEAN;
  return can_widen(to, from) || (from.IsFloating() && to.IsIntegral());
}

}  // namespace lakelet

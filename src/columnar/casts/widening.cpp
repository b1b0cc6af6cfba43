#include "columnar/casts/widening.h"

#include <cmath>

#include "columnar/type_json.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

/// Of the values above zero.
unsigned integer_bits(const LogicalType& type) {
  return 8 * static_cast<unsigned>(duckdb::GetTypeIdSize(type.InternalType())) - (type.IsSigned() ? 1 : 0);
}

bool widens_integer(const LogicalType& from, const LogicalType& to) {
  if (to.IsIntegral()) return integer_bits(from) < integer_bits(to) && (to.IsSigned() || !from.IsSigned());
  if (to.id() != Id::DECIMAL || duckdb::DecimalType::GetScale(to) != 0) return false;
  return duckdb::DecimalType::GetWidth(to) > integer_bits(from) * std::log10(2.0);
}

bool widens(const LogicalType& from, const LogicalType& to, bool to_double) {
  if (same_type(from, to)) return true;
  if (to.id() == Id::DOUBLE) {
    return to_double && (from.id() == Id::FLOAT || (from.IsIntegral() && integer_bits(from) <= 32));
  }
  if (from.IsIntegral()) return widens_integer(from, to);
  if (from.id() != Id::DECIMAL || to.id() != Id::DECIMAL) return false;
  return duckdb::DecimalType::GetScale(from) == duckdb::DecimalType::GetScale(to) &&
         duckdb::DecimalType::GetWidth(from) < duckdb::DecimalType::GetWidth(to);
}

}  // namespace

bool can_widen(const LogicalType& from, const LogicalType& to) { return widens(from, to, true); }

bool widening_keeps_bytes(const LogicalType& from, const LogicalType& to) { return widens(from, to, false); }

}  // namespace lakelet

#include "columnar/casts/wider_type.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

/// From 1, for the types that have no time zone; otherwise 0.
int time_precision(const LogicalType& type) {
  constexpr std::array order = {Id::DATE, Id::TIMESTAMP_SEC, Id::TIMESTAMP_MS, Id::TIMESTAMP, Id::TIMESTAMP_NS};
  const auto* const found = std::ranges::find(order, type.id());
  return found == order.end() ? 0 : static_cast<int>(found - order.begin()) + 1;
}

std::optional<LogicalType> wider_struct(const LogicalType& a, const LogicalType& b) {
  duckdb::child_list_t<LogicalType> members = duckdb::StructType::GetChildTypes(a);
  for (const auto& other : duckdb::StructType::GetChildTypes(b)) {
    const auto own = std::ranges::find_if(
        members, [&](const auto& member) { return duckdb::StringUtil::CIEquals(member.first, other.first); });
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
    const auto item = wider_type(duckdb::ListType::GetChildType(a), duckdb::ListType::GetChildType(b));
    if (item) return LogicalType::LIST(*item);
  }
  if (a.id() == Id::MAP) {
    const auto key = wider_type(duckdb::MapType::KeyType(a), duckdb::MapType::KeyType(b));
    const auto value = wider_type(duckdb::MapType::ValueType(a), duckdb::MapType::ValueType(b));
    if (key && value) return LogicalType::MAP(*key, *value);
  }
  return std::nullopt;
}

}  // namespace lakelet

#include "plan/retirement/time_values.h"

namespace lakelet {
namespace {

template <class Ticks>
std::optional<Nanoseconds> latest_of(Vector& column, idx_t rows) {
  constexpr Ticks infinity = std::numeric_limits<Ticks>::max();
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  Ticks latest = -infinity;
  for (idx_t row = 0; row < rows; ++row) {
    const idx_t index = format.sel->get_index(row);
    if (!format.validity.RowIsValid(index)) continue;
    const Ticks ticks = reinterpret_cast<const Ticks*>(format.data)[index];
    if (ticks != infinity) latest = std::max(latest, ticks);
  }
  if (latest == -infinity) return std::nullopt;
  return latest * tick_of(column.GetType());
}

}  // namespace

Nanoseconds tick_of(const LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::DATE:
      return one_day;
    case LogicalTypeId::TIMESTAMP_SEC:
      return one_second;
    case LogicalTypeId::TIMESTAMP_MS:
      return 1000 * one_microsecond;
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
      return one_microsecond;
    case LogicalTypeId::TIMESTAMP_NS:
      return 1;
    default:
      return 0;
  }
}

std::optional<Nanoseconds> latest_time(Vector& column, idx_t rows) {
  return column.GetType().id() == LogicalTypeId::DATE ? latest_of<std::int32_t>(column, rows)
                                                      : latest_of<std::int64_t>(column, rows);
}

std::optional<Nanoseconds> nanoseconds_of(const duckdb::Value& time) {
  Vector column(time);
  return latest_time(column, 1);
}

std::optional<duckdb::Value> first_time_from(Nanoseconds time, const LogicalType& type) {
  const Nanoseconds tick = tick_of(type);
  // DuckDB computes with all coarser types as TIMESTAMP, so they have its range.
  const Nanoseconds range = 9'200'000'000'000'000'000 * std::min(tick, one_microsecond);
  if (time < -range || time > range) return std::nullopt;
  const auto ticks = static_cast<std::int64_t>(time / tick + (time % tick > 0 ? 1 : 0));
  duckdb::Value value = type.id() == LogicalTypeId::DATE ? duckdb::Value::INTEGER(static_cast<std::int32_t>(ticks))
                                                         : duckdb::Value::BIGINT(ticks);
  value.Reinterpret(type);
  return value;
}

}  // namespace lakelet

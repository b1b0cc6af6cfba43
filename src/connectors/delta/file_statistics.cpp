#include "connectors/delta/file_statistics.h"

#include "columnar/row_decoder.h"
#include "columnar/statistics.h"

namespace lakelet::delta {
namespace {

using Id = LogicalTypeId;

/// A minimum and a maximum, as JSON text.
using Bounds = std::optional<std::pair<std::string, std::string>>;

Bounds text_bounds(const ColumnDataCollection& rows, idx_t column) {
  constexpr std::size_t most_bytes = 64;
  std::optional<std::string> low;
  std::string high;
  for (DataChunk& chunk : rows.Chunks({column})) {
    const auto* values = flat_values<string_t>(chunk.data[0], chunk.size());
    for (idx_t row = 0; row < chunk.size(); ++row) {
      if (FlatVector::IsNull(chunk.data[0], row)) continue;
      const std::string_view text(values[row].GetData(), values[row].GetSize());
      if (!low || text < *low) low = text;
      if (text > high) high = text;
    }
  }
  if (low->size() > most_bytes || high.size() > most_bytes) return std::nullopt;
  return std::pair(Json(*low).dump(), Json(high).dump());
}

/// Other readers parse only years of four digits.
bool has_usual_year(duckdb::date_t date) {
  const std::int32_t year = duckdb::Date::IsFinite(date) ? duckdb::Date::ExtractYear(date) : 0;
  return year >= 1 && year <= 9999;
}

/// Spells a timestamp in whole milliseconds, rounded down after adding `microseconds`.
std::optional<std::string> timestamp_text(const duckdb::Value& value, std::int64_t microseconds) {
  const auto exact = value.GetValueUnsafe<duckdb::timestamp_t>();
  if (!has_usual_year(duckdb::Timestamp::GetDate(exact))) return std::nullopt;
  duckdb::date_t date;
  duckdb::dtime_t time;
  duckdb::Timestamp::Convert(duckdb::timestamp_t(exact.value + microseconds), date, time);
  if (!has_usual_year(date)) return std::nullopt;
  const std::int64_t ms = time.micros / 1000;
  return fmt::format(R"("{}T{:02}:{:02}:{:02}.{:03}{}")", duckdb::Date::ToString(date), ms / 3'600'000,
                     ms / 60'000 % 60, ms / 1000 % 60, ms % 1000, value.type().id() == Id::TIMESTAMP_TZ ? "Z" : "");
}

std::string number_text(const duckdb::Value& value) {
  // DuckDB leaves out the zero before the point of a DECIMAL(2,2), and JSON needs it.
  std::string text = value.ToString();
  if (const std::size_t first = text.starts_with('-') ? 1 : 0; text[first] == '.') text.insert(first, "0");
  return text;
}

Bounds bounds_of(const Statistics& statistics, const LogicalType& type) {
  const std::optional<std::string> low = bound_text(decode_value(statistics.min, type), false);
  const std::optional<std::string> high = bound_text(decode_value(statistics.max, type), true);
  return low && high ? Bounds({*low, *high}) : std::nullopt;
}

}  // namespace

// Floating-point numbers get no bounds, since readers disagree on where NaN and -0.0 belong.
std::optional<std::string> bound_text(const duckdb::Value& bound, bool is_maximum) {
  const LogicalType& type = bound.type();
  if (type.IsIntegral() || type.id() == Id::DECIMAL) return number_text(bound);
  if (type.id() == Id::TIMESTAMP || type.id() == Id::TIMESTAMP_TZ) return timestamp_text(bound, is_maximum ? 999 : 0);
  const bool is_text =
      type.id() == Id::VARCHAR || (type.id() == Id::DATE && has_usual_year(bound.GetValue<duckdb::date_t>()));
  return is_text ? std::optional(Json(bound.ToString()).dump()) : std::nullopt;
}

std::string describe_rows(const Fields& fields, const ColumnDataCollection& rows) {
  // The JSON is built as text, since a decimal's digits must not pass through a double.
  std::vector<std::string> lows;
  std::vector<std::string> highs;
  std::vector<std::string> nulls;
  constexpr std::size_t most_columns = 32;
  for (idx_t i = 0; i < std::min(fields.size(), most_columns); ++i) {
    const LogicalType& type = fields[i].type;
    if (type.IsNested() || type.id() == Id::BLOB) continue;
    Statistics statistics;
    for (DataChunk& chunk : rows.Chunks({i})) statistics.add(chunk.data[0], chunk.size());
    const std::string name = Json(fields[i].name).dump();
    nulls.push_back(fmt::format("{}:{}", name, statistics.nulls));
    if (statistics.min.empty()) continue;
    if (const Bounds bounds = type.id() == Id::VARCHAR ? text_bounds(rows, i) : bounds_of(statistics, type)) {
      lows.push_back(name + ":" + bounds->first);
      highs.push_back(name + ":" + bounds->second);
    }
  }
  return fmt::format(R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})", rows.Count(),
                     fmt::join(lows, ","), fmt::join(highs, ","), fmt::join(nulls, ","));
}

}  // namespace lakelet::delta

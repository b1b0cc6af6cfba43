#include "connectors/delta/file_statistics.h"

#include "columnar/row_decoder.h"
#include "columnar/statistics.h"

namespace lakelet::delta {
namespace {

using Id = LogicalTypeId;

/// Both are JSON text.
using Bounds = std::optional<std::pair<std::string, std::string>>;

Bounds text_bounds(const duckdb::ColumnDataCollection& rows, idx_t column) {
  constexpr std::size_t most_bytes = 64;
  std::optional<std::string> low;
  std::string high;
  for (DataChunk& chunk : rows.Chunks({column})) {
    const auto* values = flat_values<duckdb::string_t>(chunk.data[0], chunk.size());
    for (idx_t row = 0; row < chunk.size(); ++row) {
      if (duckdb::FlatVector::IsNull(chunk.data[0], row)) continue;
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
  const std::int32_t year = duckdb::Date::ExtractYear(date);
  return year >= 1 && year <= 9999;
}

/// In whole milliseconds, rounded down after adding `microseconds`.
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

/// Floating-point numbers get none, since readers disagree on where NaN and -0.0 belong.
Bounds bounds_of(const Statistics& statistics, const LogicalType& type) {
  const duckdb::Value low = decode_value(statistics.min, type);
  const duckdb::Value high = decode_value(statistics.max, type);
  if (type.IsIntegral() || type.id() == Id::DECIMAL) return std::pair(number_text(low), number_text(high));
  if (type.id() == Id::DATE) {
    if (!has_usual_year(low.GetValue<duckdb::date_t>()) || !has_usual_year(high.GetValue<duckdb::date_t>())) return {};
    return std::pair(Json(low.ToString()).dump(), Json(high.ToString()).dump());
  }
  if (type.id() != Id::TIMESTAMP && type.id() != Id::TIMESTAMP_TZ) return std::nullopt;
  const auto low_text = timestamp_text(low, 0);
  const auto high_text = timestamp_text(high, 999);
  return low_text && high_text ? Bounds({*low_text, *high_text}) : std::nullopt;
}

}  // namespace

std::string describe_rows(const Fields& fields, const duckdb::ColumnDataCollection& rows) {
  // Built as text, since a decimal's digits must not pass through a double.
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

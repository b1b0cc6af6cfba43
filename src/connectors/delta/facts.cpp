#include "connectors/delta/facts.h"

#include <cmath>

#include "connectors/delta/conversion.h"

namespace lakelet::delta {
namespace {

using duckdb::Value;
using Id = LogicalTypeId;

enum class End : std::uint8_t { low, high };

/// Gives a text above all that start with `text`, since a writer may have cut a maximum short.
Value above_prefix(std::string text) {
  while (!text.empty() && static_cast<unsigned char>(text.back()) >= 0x7F) text.pop_back();
  if (text.empty()) return Value();
  ++text.back();
  return {text};
}

/// Some writers pass a decimal through a double, which leaves it certain only while it has few digits.
Value decimal_bound(const Json& bound, const LogicalType& type) {
  const double unscaled = std::round(bound.get<double>() * std::pow(10.0, DecimalType::GetScale(type)));
  const std::uint8_t width = DecimalType::GetWidth(type);
  if (std::abs(unscaled) >= std::pow(10.0, std::min<int>(width, 14))) return Value();
  return Value::DECIMAL(static_cast<std::int64_t>(unscaled), width, DecimalType::GetScale(type));
}

/// Timestamps are cut to milliseconds, and zones whose offset had seconds lose those.
Value timestamp_bound(const std::string& text, const LogicalType& type, End end) {
  Value value(text);
  if (!value.DefaultTryCastAs(type)) return Value();
  const auto time = value.GetValueUnsafe<duckdb::timestamp_t>();
  if (!duckdb::Timestamp::IsFinite(time)) return Value();
  constexpr std::int64_t year_1973 = 94'694'400'000'000;
  const bool may_lack_seconds = type.id() == Id::TIMESTAMP_TZ && !text.ends_with('Z') && time.value < year_1973;
  std::int64_t slack = may_lack_seconds ? 60'000'000 : 999;
  // After 1970, cutting only ever lowers a time.
  if (end == End::low) slack = time.value > 0 && !may_lack_seconds ? 0 : -slack;
  return type.id() == Id::TIMESTAMP ? Value::TIMESTAMP(duckdb::timestamp_t(time.value + slack))
                                    : Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(time.value + slack));
}

/// Gives a value that is sure to bound the file's values at that end, or NULL if the statistic proves nothing.
Value safe_bound(const Json& bound, const LogicalType& type, End end) {
  if (bound.is_number()) {
    if (type.id() == Id::DECIMAL) return decimal_bound(bound, type);
    if (type.IsFloating()) {
      // A maximum may leave NaN out, which SQL puts above all numbers. A minimum may be the short spelling of a FLOAT.
      const double low = bound.get<double>();
      if (end == End::high || std::abs(low) > std::numeric_limits<float>::max()) return Value();
      const double as_float = static_cast<float>(low);
      return Value::DOUBLE(type.id() == Id::FLOAT ? as_float : std::min(low, as_float));
    }
    const bool fits = bound.is_number_unsigned() ? bound.get<std::uint64_t>() <= INT64_MAX : bound.is_number_integer();
    return type.IsIntegral() && fits ? Value::BIGINT(bound.get<std::int64_t>()) : Value();
  }
  if (!bound.is_string()) return Value();
  const std::string text = bound;
  if (type.id() == Id::VARCHAR) return end == End::low ? Value(text) : above_prefix(text);
  if (type.id() == Id::TIMESTAMP || type.id() == Id::TIMESTAMP_TZ) return timestamp_bound(text, type, end);
  Value date(text);
  return type.id() == Id::DATE && date.DefaultTryCastAs(type) ? date : Value();
}

Literal literal_of(const Value& value) {
  const LogicalType& type = value.type();
  if (value.IsNull()) return {};
  if (type.IsIntegral()) return value.GetValue<std::int64_t>();
  if (type.IsFloating()) return value.GetValue<double>();
  if (type.id() == Id::VARCHAR) return duckdb::StringValue::Get(value);
  if (type.id() == Id::BOOLEAN) return value.GetValue<bool>();
  return TypedText{value.ToString(), type.ToString()};
}

/// What the files so far say about one column.
struct Summary {
  bool may_be_null = false;
  bool has_values = false;
  /// The bounds of all files. Each is NULL if some file gave none.
  Value low;
  Value high;

  void add_bounds(const Value& file_low, const Value& file_high) {
    if (!has_values || file_low.IsNull() || (!low.IsNull() && file_low < low)) low = file_low;
    if (!has_values || file_high.IsNull() || (!high.IsNull() && file_high > high)) high = file_high;
    has_values = true;
  }

  void add_statistics(const Json& statistics, const DeltaColumn& column) {
    const auto of_column = [&](const char* name) -> const Json& {
      return member_of(member_of(statistics, name), column.physical_name);
    };
    const Json& nulls = of_column("nullCount");
    // For a list or a map, some writers count the NULLs among its items.
    may_be_null = may_be_null || nulls != 0 || column.type.IsNested() || column.type.id() == Id::SQLNULL;
    if (nulls.is_number() && nulls == member_of(statistics, "numRecords")) return;
    add_bounds(safe_bound(of_column("minValues"), column.type, End::low),
               safe_bound(of_column("maxValues"), column.type, End::high));
  }
};

}  // namespace

std::vector<Fact> facts_of(DeltaFolder& folder, const DeltaSchema& schema, const FileList& files) {
  if (files.empty()) return {};
  const auto connection = folder.connect();
  std::vector<Summary> summaries(schema.columns.size());
  for (const FilePtr& file : files) {
    const Json statistics = parse_json_or_null(file->statistics);
    if (member_of(statistics, "numRecords") == 0) continue;
    const FileConverter values(*connection->context, schema, file->path);
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      const DeltaColumn& column = schema.columns[i];
      if (!column.is_partition) {
        summaries[i].add_statistics(statistics, column);
      } else if (const Value value = values.partition_value(*file, column); value.IsNull()) {
        summaries[i].may_be_null = true;
      } else {
        summaries[i].add_bounds(value, value);
      }
    }
  }
  std::vector<Fact> facts;
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    const Summary& summary = summaries[i];
    const std::string& name = schema.columns[i].name;
    if (!summary.may_be_null) facts.emplace_back(NotNull{name});
    if (!summary.low.IsNull() || !summary.high.IsNull()) {
      facts.emplace_back(Range{name, literal_of(summary.low), literal_of(summary.high)});
    }
  }
  return facts;
}

}  // namespace lakelet::delta

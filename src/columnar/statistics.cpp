#include "columnar/statistics.h"

#include <duckdb/common/operator/comparison_operators.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

struct Extremes {
  idx_t values = 0;
  idx_t least_row = 0;
  idx_t greatest_row = 0;
};

template <class T, class Project = std::identity>
Extremes find_extremes(const duckdb::UnifiedVectorFormat& format, idx_t rows, Project project = {}) {
  Extremes found;
  std::decay_t<std::invoke_result_t<Project, const T&>> least{};
  auto greatest = least;
  for (idx_t row = 0; row < rows; ++row) {
    const idx_t index = format.sel->get_index(row);
    if (!format.validity.RowIsValid(index)) continue;
    const auto value = project(reinterpret_cast<const T*>(format.data)[index]);
    if (found.values == 0 || duckdb::LessThan::Operation(value, least)) {
      least = value;
      found.least_row = row;
    }
    if (found.values++ == 0 || duckdb::GreaterThan::Operation(value, greatest)) {
      greatest = value;
      found.greatest_row = row;
    }
  }
  return found;
}

std::uint64_t leading_bytes(const string_t& text) {
  // A short string lies inside its string_t, padded with zeros.
  return load_big_endian(text.GetData());
}

Extremes find_extremes(PhysicalType type, const duckdb::UnifiedVectorFormat& format, idx_t rows) {
  switch (type) {
    case PhysicalType::INT8:
      return find_extremes<std::int8_t>(format, rows);
    case PhysicalType::INT16:
      return find_extremes<std::int16_t>(format, rows);
    case PhysicalType::INT32:
      return find_extremes<std::int32_t>(format, rows);
    case PhysicalType::INT64:
      return find_extremes<std::int64_t>(format, rows);
    case PhysicalType::INT128:
      return find_extremes<hugeint_t>(format, rows);
    case PhysicalType::UINT16:
      return find_extremes<std::uint16_t>(format, rows);
    case PhysicalType::UINT32:
      return find_extremes<std::uint32_t>(format, rows);
    case PhysicalType::UINT64:
      return find_extremes<std::uint64_t>(format, rows);
    case PhysicalType::UINT128:
      return find_extremes<duckdb::uhugeint_t>(format, rows);
    case PhysicalType::FLOAT:
      return find_extremes<float>(format, rows);
    case PhysicalType::DOUBLE:
      return find_extremes<double>(format, rows);
    case PhysicalType::VARCHAR:
      return find_extremes<string_t>(format, rows, [](const auto& text) { return leading_bytes(text); });
    default:
      return find_extremes<std::uint8_t>(format, rows);
  }
}

}  // namespace

bool Statistics::kept_for(const LogicalType& type) {
  if (type.id() == LogicalTypeId::VARCHAR || type.id() == LogicalTypeId::BLOB) return true;
  const PhysicalType physical = type.InternalType();
  // The order of these two is not that of their bits.
  return duckdb::TypeIsConstantSize(physical) && physical != PhysicalType::INTERVAL &&
         type.id() != LogicalTypeId::TIME_TZ;
}

void Statistics::add(Vector& column, idx_t rows) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  const PhysicalType type = column.GetType().InternalType();
  const Extremes found = find_extremes(type, format, rows);
  nulls += rows - found.values;
  if (found.values == 0) return;

  const ValueEncoder encoder(column, rows, Equality::sql);
  for (const idx_t row : {found.least_row, found.greatest_row}) {
    ByteBuffer bound;
    if (type == PhysicalType::VARCHAR) {
      encode_unsigned(leading_bytes(format.GetData<string_t>()[format.sel->get_index(row)]), bound);
    } else {
      encoder.encode(row, bound);
    }
    if (min.empty() || bound.view() < min) min = bound.view();
    if (bound.view() > max) max = bound.view();
  }
}

bool Statistics::may_pass(const duckdb::TableFilter& filter, const LogicalType& type) const {
  duckdb::BaseStatistics bounds = duckdb::BaseStatistics::CreateUnknown(type);
  if (nulls == 0) bounds.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  if (min.empty()) {
    bounds.Set(duckdb::StatsInfo::CANNOT_HAVE_VALID_VALUES);
  } else if (type.InternalType() == PhysicalType::VARCHAR) {
    std::array<char, 8> low{};
    std::array<char, 8> high{};
    store_big_endian(decode_value(min, LogicalType::UBIGINT).GetValue<std::uint64_t>(), low.data());
    store_big_endian(decode_value(max, LogicalType::UBIGINT).GetValue<std::uint64_t>(), high.data());
    duckdb::StringStats::SetMin(bounds, string_t(low.data(), low.size()));
    duckdb::StringStats::SetMax(bounds, string_t(high.data(), high.size()));
  } else {
    duckdb::NumericStats::SetMin(bounds, decode_value(min, type));
    duckdb::NumericStats::SetMax(bounds, decode_value(max, type));
  }
  return filter.CheckStatistics(bounds) != duckdb::FilterPropagateResult::FILTER_ALWAYS_FALSE;
}

bool value_may_pass(const duckdb::TableFilter& filter, const duckdb::Value& value) {
  using Kind = duckdb::TableFilterType;
  const auto passes = [&](const auto& child) { return !child || value_may_pass(*child, value); };
  switch (filter.filter_type) {
    case Kind::IS_NULL:
      return value.IsNull();
    case Kind::IS_NOT_NULL:
      return !value.IsNull();
    case Kind::CONSTANT_COMPARISON: {
      const auto& comparison = filter.Cast<duckdb::ConstantFilter>();
      if (comparison.comparison_type > ExpressionType::COMPARE_GREATERTHANOREQUALTO) return true;
      return !value.IsNull() && comparison.Compare(value);
    }
    case Kind::IN_FILTER:
      return !value.IsNull() && std::ranges::any_of(filter.Cast<duckdb::InFilter>().values,
                                                    [&](const duckdb::Value& listed) { return listed == value; });
    case Kind::OPTIONAL_FILTER:
      return passes(static_cast<const duckdb::OptionalFilter&>(filter).child_filter);
    case Kind::CONJUNCTION_AND:
      return std::ranges::all_of(filter.Cast<duckdb::ConjunctionAndFilter>().child_filters, passes);
    case Kind::CONJUNCTION_OR:
      return std::ranges::any_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters, passes);
    default:
      return true;
  }
}

}  // namespace lakelet

#include "columnar/parquet/parquet_pruning.h"

#include <cmath>

#include "columnar/parquet/parquet_footer.h"

namespace lakelet {
namespace {

using duckdb_parquet::ConvertedType;
using duckdb_parquet::SchemaElement;
using duckdb_parquet::Type;

/// How the type that DuckDB gives a column orders the values that the file stores.
enum class Order : std::uint8_t { unknown, signed_number, unsigned_number, signed_bytes, unsigned_bytes };

bool is_bytes(const SchemaElement& leaf) {
  return leaf.type == Type::BYTE_ARRAY || leaf.type == Type::FIXED_LEN_BYTE_ARRAY;
}

Order order_of(const SchemaElement& leaf) {
  const auto& logical = leaf.logicalType.__isset;
  // A time in UTC is wrapped around midnight as it is read.
  if (leaf.type == Type::INT96 || (logical.TIME && leaf.logicalType.TIME.isAdjustedToUTC)) return Order::unknown;
  if (logical.TIME || logical.TIMESTAMP) return Order::signed_number;
  if (!leaf.__isset.converted_type) {
    // DuckDB reads any other logical type as its physical one, which the writer need not have ordered by.
    if (leaf.__isset.logicalType) return Order::unknown;
    return is_bytes(leaf) ? Order::unsigned_bytes : Order::signed_number;
  }
  switch (leaf.converted_type) {
    case ConvertedType::UTF8:
    case ConvertedType::ENUM:
    case ConvertedType::JSON:
      return Order::unsigned_bytes;
    case ConvertedType::UINT_8:
    case ConvertedType::UINT_16:
    case ConvertedType::UINT_32:
    case ConvertedType::UINT_64:
      return Order::unsigned_number;
    case ConvertedType::DECIMAL:
      if (leaf.precision > most_decimal_digits) return Order::unknown;
      return is_bytes(leaf) ? Order::signed_bytes : Order::signed_number;
    default:
      return is_bytes(leaf) ? Order::unknown : Order::signed_number;
  }
}

template <class T>
std::optional<T> number_in(ByteView bound) {
  return bound.size() == sizeof(T) ? std::optional(load<T>(bound.begin())) : std::nullopt;
}

/// A writer that took NaN for one bound has compared the other values with it, so the other bound is wrong too.
bool is_usable(ByteView bound, const SchemaElement& leaf) {
  switch (leaf.type) {
    case Type::BOOLEAN:
      return number_in<std::uint8_t>(bound).value_or(2) <= 1;
    case Type::INT32:
      return number_in<std::int32_t>(bound).has_value();
    case Type::INT64: {
      // DuckDB fails on a bound in milliseconds that is infinite.
      const bool is_scaled = leaf.converted_type == ConvertedType::TIMESTAMP_MILLIS ||
                             (leaf.logicalType.__isset.TIMESTAMP && leaf.logicalType.TIMESTAMP.unit.__isset.MILLIS);
      const std::optional<std::int64_t> value = number_in<std::int64_t>(bound);
      return value && (!is_scaled || (*value < INT64_MAX / 1000 && *value > INT64_MIN / 1000));
    }
    case Type::FLOAT:
      return !std::isnan(number_in<float>(bound).value_or(NAN));
    case Type::DOUBLE:
      return !std::isnan(number_in<double>(bound).value_or(NAN));
    case Type::FIXED_LEN_BYTE_ARRAY:
      return std::ssize(bound) == leaf.type_length;
    default:
      return !bound.empty() || order_of(leaf) == Order::unsigned_bytes;
  }
}

/// DuckDB looks a BLOB up by its escaped text, and a float by its bits, which tell 0.0 from -0.0 and one NaN from
/// another.
bool can_probe_bloom_filter(const SchemaElement& leaf) {
  if (leaf.type == Type::INT32 || leaf.type == Type::INT64) return true;
  return leaf.__isset.converted_type && order_of(leaf) == Order::unsigned_bytes;
}

void drop_untrusted(duckdb_parquet::ColumnMetaData& chunk, const SchemaElement& leaf, bool has_type_order) {
  if (!can_probe_bloom_filter(leaf)) chunk.__isset.bloom_filter_offset = false;
  duckdb_parquet::Statistics& bounds = chunk.statistics;
  auto& has = bounds.__isset;
  has.min_value = has.max_value = has_type_order && has.min_value && has.max_value &&
                                  is_usable(bounds.min_value, leaf) && is_usable(bounds.max_value, leaf);
  // The older pair was found by signed comparison, whatever the type.
  has.min = has.max = order_of(leaf) == Order::signed_number && has.min && has.max && is_usable(bounds.min, leaf) &&
                      is_usable(bounds.max, leaf);
}

}  // namespace

void drop_untrusted_pruning(duckdb_parquet::FileMetaData& metadata) {
  // Before Arrow 4, which took another name, this writer misordered the bytes of decimals.
  const bool misorders_decimals = metadata.created_by.starts_with("parquet-cpp version");
  std::size_t chunk = 0;
  for (const SchemaElement& leaf : metadata.schema) {
    if (!is_leaf(leaf)) continue;
    const Order order = order_of(leaf);
    const bool has_type_order = chunk < metadata.column_orders.size() &&
                                metadata.column_orders[chunk].__isset.TYPE_ORDER && order != Order::unknown &&
                                (order != Order::signed_bytes || !misorders_decimals);
    for (duckdb_parquet::RowGroup& group : metadata.row_groups) {
      if (chunk < group.columns.size()) drop_untrusted(group.columns[chunk].meta_data, leaf, has_type_order);
    }
    ++chunk;
  }
}

}  // namespace lakelet

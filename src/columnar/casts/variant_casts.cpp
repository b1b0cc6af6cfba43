#include "columnar/casts/variant_casts.h"

#include <duckdb/common/types/variant.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>

#include "base/bytes.h"

namespace lakelet {
namespace {

using duckdb::VariantVector;

struct OwnCast final : duckdb::BoundCastData {
  explicit OwnCast(duckdb::cast_function_t cast) : function(cast) {}

  duckdb::unique_ptr<BoundCastData> Copy() const override { return make_uniq<OwnCast>(function); }

  duckdb::cast_function_t function;
};

/// How many bytes the value of that type at `start` has.
std::size_t value_size(duckdb::VariantLogicalType type, const char* start) {
  using enum duckdb::VariantLogicalType;
  const char* at = start;
  const auto ending_after = [&](std::uint64_t bytes) { return static_cast<std::size_t>(at - start) + bytes; };
  switch (type) {
    case VARIANT_NULL:
    case BOOL_TRUE:
    case BOOL_FALSE:
      return 0;
    case INT8:
    case UINT8:
      return 1;
    case INT16:
    case UINT16:
      return 2;
    case INT32:
    case UINT32:
    case FLOAT:
    case DATE:
      return 4;
    case INT128:
    case UINT128:
    case UUID:
    case INTERVAL:
      return 16;
    case VARCHAR:
    case BLOB:
    case BIGNUM:
    case BITSTRING:
    case GEOMETRY:
      return ending_after(read_varint(at));
    case DECIMAL: {
      const auto width = static_cast<std::uint8_t>(read_varint(at));
      const auto scale = static_cast<std::uint8_t>(read_varint(at));
      return ending_after(duckdb::GetTypeIdSize(LogicalType::DECIMAL(width, scale).InternalType()));
    }
    case ARRAY:
    case OBJECT:
      // The count of members is followed by the place of the first, if there is one.
      if (read_varint(at) != 0) read_varint(at);
      return ending_after(0);
    default:
      return 8;
  }
}

/// `variants` has just been cast, so a row's values lie in its blob in their order.
void close_gaps(Vector& variants, idx_t rows) {
  const auto* values = reinterpret_cast<const duckdb::list_entry_t*>(VariantVector::GetValues(variants).GetData());
  const auto* types =
      reinterpret_cast<const duckdb::VariantLogicalType*>(VariantVector::GetValuesTypeId(variants).GetData());
  auto* offsets = reinterpret_cast<std::uint32_t*>(VariantVector::GetValuesByteOffset(variants).GetData());
  auto* blobs = reinterpret_cast<string_t*>(VariantVector::GetData(variants).GetData());
  for (idx_t row = 0; row < rows; ++row) {
    char* bytes = blobs[row].GetDataWriteable();
    std::uint32_t end = 0;
    for (idx_t i = values[row].offset; i < values[row].offset + values[row].length; ++i) {
      const std::size_t size = value_size(types[i], bytes + offsets[i]);
      std::memmove(bytes + end, bytes + offsets[i], size);
      offsets[i] = std::exchange(end, static_cast<std::uint32_t>(end + size));
    }
    blobs[row] = string_t(bytes, end);
  }
}

bool cast_to_variant(Vector& source, Vector& result, idx_t rows, duckdb::CastParameters& parameters) {
  if (!parameters.cast_data->Cast<OwnCast>().function(source, result, rows, parameters)) return false;
  close_gaps(result, rows);
  return true;
}

duckdb::BoundCastInfo bind_cast(duckdb::BindCastInput& input, const LogicalType& source, const LogicalType& target) {
  const duckdb::BoundCastInfo own = duckdb::DefaultCasts::GetDefaultCastFunction(input, source, target);
  return {cast_to_variant, make_uniq<OwnCast>(own.function)};
}

}  // namespace

void use_repeatable_variant_casts(duckdb::DatabaseInstance& instance) {
  duckdb::CastFunctionSet& casts = duckdb::CastFunctionSet::Get(instance);
  const LogicalType any = LogicalType::ANY;
  // These are DuckDB's patterns for the nested types. A list of JSON has casts of its own, which hide the pattern's.
  for (const LogicalType& source : {LogicalType::JSON(), LogicalType::LIST(LogicalType::JSON()), LogicalType::LIST(any),
                                    LogicalType::ARRAY(any, duckdb::optional_idx()), LogicalType::MAP(any, any),
                                    LogicalType::STRUCT({{"any", any}}), LogicalType::UNION({{"any", any}})}) {
    casts.RegisterCastFunction(source, LogicalType::VARIANT(), bind_cast,
                               casts.ImplicitCastCost(nullptr, source, LogicalType::VARIANT()));
  }
}

}  // namespace lakelet

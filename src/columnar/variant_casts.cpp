#include "columnar/variant_casts.h"

#include <duckdb/common/types/variant.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>

namespace lakelet {
namespace {

using duckdb::VariantVector;

struct OwnCast final : duckdb::BoundCastData {
  explicit OwnCast(duckdb::cast_function_t cast) : function(cast) {}

  duckdb::unique_ptr<BoundCastData> Copy() const override { return duckdb::make_uniq<OwnCast>(function); }

  duckdb::cast_function_t function;
};

/// `variants` has just been cast, so a row's values lie in its blob in their order. An array or an object starts with
/// its count of members, which is all that an empty one has.
void clear_unwritten_bytes(Vector& variants, idx_t rows) {
  using enum duckdb::VariantLogicalType;
  const auto* values = reinterpret_cast<const duckdb::list_entry_t*>(VariantVector::GetValues(variants).GetData());
  const auto* types =
      reinterpret_cast<const duckdb::VariantLogicalType*>(VariantVector::GetValuesTypeId(variants).GetData());
  const auto* offsets = reinterpret_cast<const std::uint32_t*>(VariantVector::GetValuesByteOffset(variants).GetData());
  auto* blobs = reinterpret_cast<duckdb::string_t*>(VariantVector::GetData(variants).GetData());
  for (idx_t row = 0; row < rows; ++row) {
    char* bytes = blobs[row].GetDataWriteable();
    const idx_t end = values[row].offset + values[row].length;
    for (idx_t i = values[row].offset; i < end; ++i) {
      if ((types[i] != ARRAY && types[i] != OBJECT) || bytes[offsets[i]] != 0) continue;
      std::fill(bytes + offsets[i], bytes + (i + 1 < end ? offsets[i + 1] : blobs[row].GetSize()), 0);
    }
    blobs[row].Finalize();
  }
}

bool cast_to_variant(Vector& source, Vector& result, idx_t rows, duckdb::CastParameters& parameters) {
  if (!parameters.cast_data->Cast<OwnCast>().function(source, result, rows, parameters)) return false;
  clear_unwritten_bytes(result, rows);
  return true;
}

duckdb::BoundCastInfo bind_cast(duckdb::BindCastInput& input, const LogicalType& source, const LogicalType& target) {
  const duckdb::BoundCastInfo own = duckdb::DefaultCasts::GetDefaultCastFunction(input, source, target);
  return {cast_to_variant, duckdb::make_uniq<OwnCast>(own.function)};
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

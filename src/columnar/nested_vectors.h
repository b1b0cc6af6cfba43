// One way into the vectors of structs, unions, lists, maps and arrays.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Whether the type is a list, an array or a map.
inline bool has_items(const LogicalType& type) {
  return type.id() == LogicalTypeId::LIST || type.id() == LogicalTypeId::ARRAY || type.id() == LogicalTypeId::MAP;
}

/// The vectors within a nested one: a struct's members, a union's tags and members, or the items of all its lists.
struct VectorParts {
  std::vector<Vector*> vectors{};
  /// How many rows each of them has.
  idx_t size = 0;
};

/// Gives the vectors within `nested`, which is flat and has `rows` rows.
inline VectorParts parts_of(Vector& nested, idx_t rows) {
  const LogicalType& type = nested.GetType();
  if (type.InternalType() == PhysicalType::LIST)
    return {{&ListVector::GetEntry(nested)}, ListVector::GetListSize(nested)};
  if (type.InternalType() == PhysicalType::ARRAY)
    return {{&duckdb::ArrayVector::GetEntry(nested)}, rows * duckdb::ArrayType::GetSize(type)};
  VectorParts parts{.size = rows};
  for (const auto& member : StructVector::GetEntries(nested)) parts.vectors.push_back(member.get());
  return parts;
}

/// Gives the rows of the parts of `nested` that make up its row `row`, which must not be NULL.
inline duckdb::list_entry_t range_in_parts(Vector& nested, idx_t row) {
  const LogicalType& type = nested.GetType();
  if (type.InternalType() == PhysicalType::LIST) return FlatVector::GetData<duckdb::list_entry_t>(nested)[row];
  const idx_t length = type.InternalType() == PhysicalType::ARRAY ? duckdb::ArrayType::GetSize(type) : 1;
  return {row * length, length};
}

/// Gives `result` the NULLs and the list lengths of `lists`, and room for their items, whose number it returns.
inline idx_t copy_list_entries(Vector& lists, Vector& result, idx_t rows) {
  std::copy_n(ListVector::GetData(lists), rows, ListVector::GetData(result));
  FlatVector::SetValidity(result, FlatVector::Validity(lists));
  const idx_t items = ListVector::GetListSize(lists);
  ListVector::Reserve(result, items);
  ListVector::SetListSize(result, items);
  return items;
}

}  // namespace lakelet

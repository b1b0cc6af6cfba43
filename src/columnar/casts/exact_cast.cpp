#include "columnar/casts/exact_cast.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/casts/scalar_cast.h"
#include "columnar/nested_vectors.h"
#include "columnar/vectors.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;
using Row = std::optional<idx_t>;

/// Returns the type with VARCHAR in place of each scalar type in its structs, lists and maps.
LogicalType with_text_values(const LogicalType& type) {
  return duckdb::TypeVisitor::VisitReplace(
      type, [](const LogicalType& part) { return part.IsNested() || part.IsJSONType() ? part : LogicalType::VARCHAR; });
}

/// Each method returns the first row that does not fit. Its `source` is as `flat_copy` leaves it, and its `result` is
/// flat and new. Both have `rows` rows.
class ExactCast {
 public:
  ExactCast(ClientContext& context, bool has_offsets) : context_(context), has_offsets_(has_offsets) {}

  Row run(Vector& source, Vector& result, idx_t rows) const {
    const LogicalType& from = source.GetType();
    const LogicalType& to = result.GetType();
    if (!find_value(source, rows)) return only_nulls_fit(source, result, rows);
    if (from == to) {
      duckdb::VectorOperations::Copy(source, result, rows, 0, 0);
      return std::nullopt;
    }
    if (from.id() == Id::UNION && to.id() != Id::UNION) return from_union(source, result, rows);
    if (from.id() == Id::STRUCT && to.id() == Id::STRUCT) return between_structs(source, result, rows);
    if (from.id() == Id::MAP && to.id() != Id::MAP && has_items(to)) return only_nulls_fit(source, result, rows);
    if (has_items(from) && has_items(to)) return between_sequences(source, result, rows);
    if (from.id() == Id::MAP && to.id() == Id::STRUCT) return map_to_struct(source, result, rows);
    if (from.id() == Id::VARIANT && to.id() != Id::VARCHAR) return by_way_of(LogicalType::JSON(), source, result, rows);
    if (from.IsJSONType() && !to.IsJSONType() && to.id() != Id::VARIANT) return from_json(source, result, rows);
    if ((to.id() == Id::STRUCT || has_items(to)) && to != with_text_values(to)) {
      return by_way_of(with_text_values(to), source, result, rows);
    }
    if (from.id() == Id::TIMESTAMP_TZ && has_offsets_ && to.id() != Id::VARCHAR)
      return only_nulls_fit(source, result, rows);
    // A cast may replace the buffers of its result, which must not happen to the items of a list.
    Vector own(to, rows);
    const Row unfit = to.id() == Id::STRUCT || has_items(to) ? cast_lossily(context_, source, own, rows)
                                                             : cast_scalars(context_, source, own, rows);
    duckdb::VectorOperations::Copy(own, result, rows, 0, 0);
    return unfit;
  }

 private:
  static Row only_nulls_fit(Vector& source, Vector& result, idx_t rows) {
    set_all_null(result, rows);
    return find_value(source, rows);
  }

  /// Casts in two steps. DuckDB's own cast must reach `type` without loss.
  Row by_way_of(const LogicalType& type, Vector& source, Vector& result, idx_t rows) const {
    Vector between(type, rows);
    const Row failed = cast_lossily(context_, source, between, rows);
    Vector flat = flat_copy(between, rows);
    return earlier_row(failed, run(flat, result, rows));
  }

  Row from_json(Vector& source, Vector& result, idx_t rows) const {
    const LogicalType& to = result.GetType();
    // DuckDB's cast to a struct refuses an object that lacks a key.
    if (to.id() == Id::STRUCT || to.id() == Id::MAP) {
      return by_way_of(LogicalType::MAP(LogicalType::VARCHAR, LogicalType::JSON()), source, result, rows);
    }
    if (has_items(to)) return by_way_of(LogicalType::LIST(LogicalType::JSON()), source, result, rows);
    Vector texts = unquoted(source, rows);
    return run(texts, result, rows);
  }

  /// Returns JSON values as plain text: a string without its quotes, and null as NULL.
  static Vector unquoted(Vector& json, idx_t rows) {
    Vector texts(LogicalType::VARCHAR, rows);
    for (idx_t row = 0; row < rows; ++row) {
      const std::string text = FlatVector::IsNull(json, row) ? "null" : json.GetValue(row).ToString();
      const Json parsed = text.starts_with('"') ? parse_json_or_null(text) : Json();
      texts.SetValue(
          row, text == "null" ? duckdb::Value() : duckdb::Value(parsed.is_string() ? parsed.get<std::string>() : text));
    }
    return texts;
  }

  Row from_union(Vector& source, Vector& result, idx_t rows) const {
    set_all_null(result, rows);
    Row unfit;
    for (idx_t member = 0; member < duckdb::UnionType::GetMemberCount(source.GetType()); ++member) {
      Vector& given = duckdb::UnionVector::GetMember(source, member);
      Vector cast(result.GetType(), rows);
      unfit = earlier_row(unfit, run(given, cast, rows));
      for (idx_t row = 0; row < rows; ++row) {
        if (!FlatVector::IsNull(given, row)) result.SetValue(row, cast.GetValue(row));
      }
    }
    return unfit;
  }

  /// Pairs the members by name, or by position if either has no names. A member that `result` lacks must be NULL.
  Row between_structs(Vector& source, Vector& result, idx_t rows) const {
    const auto& given = StructType::GetChildTypes(source.GetType());
    const auto& wanted = StructType::GetChildTypes(result.GetType());
    const bool is_tuple = StructType::IsUnnamed(source.GetType()) || StructType::IsUnnamed(result.GetType());
    duckdb::case_insensitive_map_t<idx_t> unused;
    for (idx_t i = 0; i < given.size(); ++i) unused[is_tuple ? std::to_string(i) : given[i].first] = i;
    Row unfit;
    for (idx_t i = 0; i < wanted.size(); ++i) {
      Vector& member = *StructVector::GetEntries(result)[i];
      if (const auto found = unused.extract(is_tuple ? std::to_string(i) : wanted[i].first)) {
        unfit = earlier_row(unfit, run(*StructVector::GetEntries(source)[found.mapped()], member, rows));
      } else {
        set_all_null(member, rows);
      }
    }
    for (const auto& [name, i] : unused)
      unfit = earlier_row(unfit, find_value(*StructVector::GetEntries(source)[i], rows));
    copy_nulls(source, result, rows);
    return unfit;
  }

  static duckdb::list_entry_t span_of(Vector& lists, idx_t row) {
    return FlatVector::IsNull(lists, row) ? duckdb::list_entry_t(0, 0) : range_in_parts(lists, row);
  }

  static Row row_of_item(Vector& lists, Row item, idx_t rows) {
    for (idx_t row = 0; item && row < rows; ++row) {
      const duckdb::list_entry_t span = span_of(lists, row);
      if (*item >= span.offset && *item < span.offset + span.length) return row;
    }
    return std::nullopt;
  }

  Row between_sequences(Vector& source, Vector& result, idx_t rows) const {
    const LogicalType& to = result.GetType();
    if (to.id() == Id::ARRAY) {
      Vector lists(LogicalType::LIST(duckdb::ArrayType::GetChildType(to)), rows);
      const Row unfit = between_sequences(source, lists, rows);
      Vector arrays(to, rows);
      const Row wrong_size = cast_lossily(context_, lists, arrays, rows);
      duckdb::VectorOperations::Copy(arrays, result, rows, 0, 0);
      return earlier_row(unfit, wrong_size);
    }
    const auto [items, count] = parts_of(source, rows);
    ListVector::Reserve(result, count);
    ListVector::SetListSize(result, count);
    for (idx_t row = 0; row < rows; ++row) ListVector::GetData(result)[row] = span_of(source, row);
    copy_nulls(source, result, rows);
    const Row unfit = row_of_item(source, run(*items[0], ListVector::GetEntry(result), count), rows);
    return to.id() == Id::MAP ? earlier_row(unfit, find_invalid_map(result, rows)) : unfit;
  }

  /// Each key of the map names a member of the struct. A key that names none must have the value NULL.
  Row map_to_struct(Vector& source, Vector& result, idx_t rows) const {
    const auto& members = StructType::GetChildTypes(result.GetType());
    duckdb::case_insensitive_map_t<idx_t> positions;
    std::vector<Vector> given;
    for (const auto& [name, type] : members) {
      positions[name] = given.size();
      set_all_null(given.emplace_back(duckdb::MapType::ValueType(source.GetType()), rows), rows);
    }
    Row unfit;
    for (idx_t row = 0; row < rows; ++row) {
      const duckdb::list_entry_t span = span_of(source, row);
      for (idx_t item = span.offset; item < span.offset + span.length; ++item) {
        const duckdb::Value value = duckdb::MapVector::GetValues(source).GetValue(item);
        const auto member = positions.find(duckdb::MapVector::GetKeys(source).GetValue(item).ToString());
        if (value.IsNull()) continue;
        if (member != positions.end() && FlatVector::IsNull(given[member->second], row)) {
          given[member->second].SetValue(row, value);
        } else {
          unfit = earlier_row(unfit, row);
        }
      }
    }
    for (idx_t i = 0; i < members.size(); ++i) {
      unfit = earlier_row(unfit, run(given[i], *StructVector::GetEntries(result)[i], rows));
    }
    copy_nulls(source, result, rows);
    return unfit;
  }

  ClientContext& context_;
  bool has_offsets_;
};

}  // namespace

std::optional<idx_t> cast_exactly(ClientContext& context, Vector& source, Vector& result, idx_t rows,
                                  bool has_offsets) {
  if (source.GetType() == result.GetType()) {
    result.Reference(source);
    return std::nullopt;
  }
  if (source.GetType().IsJSONType() && result.GetType().id() == Id::VARCHAR) {
    // A document stays as it is written. Only the strings inside one lose their quotes.
    result.Reinterpret(source);
    return std::nullopt;
  }
  Vector given = flat_copy(source, rows);
  Vector cast(result.GetType(), std::max<idx_t>(rows, 1));
  const Row unfit = ExactCast(context, has_offsets).run(given, cast, rows);
  result.Reference(cast);
  return unfit;
}

void throw_unfit(const Vector& source, idx_t row, const std::string& column, const std::string& place,
                 const LogicalType& type) {
  const bool lacks_zone = duckdb::TypeVisitor::Contains(type, Id::TIMESTAMP);
  throw InvalidInputError(fmt::format("{} in column {}{} does not fit the type {}", describe_value(source, row), column,
                                      place.empty() ? "" : " (" + place + ")", type.ToString()),
                          std::string("fix the value, or round or cast it yourself first") +
                              (lacks_zone ? "; a time with an offset needs a TIMESTAMPTZ" : ""));
}

}  // namespace lakelet

// A table's columns and key.
#pragma once

#include <memory>
#include <string_view>

#include "base/checksum.h"
#include "columnar/field.h"

namespace lakelet {

using FieldIds = std::vector<FieldId>;

/// What the keys of a table's key index start with. Each ends in the row's id.
enum class KeyKind : std::uint8_t {
  none,
  /// The primary key's values.
  primary,
  /// A fingerprint of the whole row, so that a view's rows can be deleted by value.
  row,
  /// The values of a key that is recorded but not enforced, and so may repeat or be NULL.
  unchecked,
};

/// How a table's rows are spread over files, and ordered within them by `maintain`.
struct Layout {
  FieldIds partition_by{};
  /// Empty for the primary key.
  FieldIds cluster_by{};
  bool interleave = true;
  /// 0 to choose by the table's size.
  unsigned cluster_bits = 0;

  bool operator==(const Layout&) const = default;
};

struct Schema {
  /// In column order, with hidden ones last.
  Fields fields;
  KeyKind key_kind = KeyKind::none;
  FieldIds pk{};
  /// Above the id of every field that the table ever had.
  FieldId next_field_id = 1;
  Layout layout{};

  const Field& field(FieldId id) const;
  /// Both are null if there is none. Letter case does not count.
  const Field* find(FieldId id) const;
  const Field* find(const std::string& name) const;
  /// InvalidInputError lists the columns of `table_name`.
  const Field& named(const std::string& name, const std::string& table_name) const;
  Fields select(const FieldIds& ids) const;
  Fields visible_fields() const;
  /// Those that the key index is made from.
  Fields key_fields() const;
  /// `pk`, if it is enforced.
  FieldIds unique_key() const { return key_kind == KeyKind::primary ? pk : FieldIds(); }
  const FieldIds& cluster_by() const { return layout.cluster_by.empty() ? pk : layout.cluster_by; }
};

using SchemaPtr = std::shared_ptr<const Schema>;

/// The hidden column of a file source, which names each row's file.
constexpr std::string_view file_column = "_file";
/// That of a table that steps write, which has the `f` of the run that last changed each row.
constexpr std::string_view freshness_column = "_freshness";
/// What a change has beside its rows.
inline Field weight_field() { return {0, "_weight", LogicalType::BIGINT, false}; }

/// Numbers a user's columns, and checks them and the key. `table_name` is for messages.
Schema make_schema(const std::string& table_name, Fields fields, const std::vector<std::string>& pk = {});

/// Refuses one that is reserved or taken.
void check_column_name(const std::string& table_name, const Schema& schema, const std::string& name);
/// Checks a user's new column, gives it the next id, and puts it after the visible ones.
const Field& add_field(const std::string& table_name, Schema& schema, Field field);

/// The same names and types in the same order, with the same key.
bool same_columns(const Schema& a, const Schema& b);

/// Also with the same NOT NULL and DEFAULT.
bool same_rules(const Schema& a, const Schema& b);

/// Of their ids, names and types, in order.
Checksum fingerprint_of(const Fields& fields);

FieldIds ids_of(const Fields& fields);
inline bool contains(const FieldIds& ids, FieldId id) { return std::ranges::find(ids, id) != ids.end(); }
bool overlap(const FieldIds& a, const FieldIds& b);
/// Where each of `ids` is among `fields`.
std::vector<idx_t> positions_of(const FieldIds& ids, const Fields& fields);

}  // namespace lakelet

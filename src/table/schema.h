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
  /// The columns to cluster by. Empty means those of the primary key.
  FieldIds cluster_by{};
  bool interleave = true;
  /// The resolution of the clustering curve, in bits. 0 means that it follows the table's size.
  unsigned cluster_bits = 0;

  bool operator==(const Layout&) const = default;
};

/// A CHECK constraint. No row of its table makes the condition false.
struct CheckConstraint {
  std::string sql;
  /// The fields that the condition reads.
  FieldIds fields{};

  bool operator==(const CheckConstraint&) const = default;
};

/// An index that CREATE INDEX or a UNIQUE constraint declares. See constraints/declared_indexes.h.
struct IndexDefinition {
  /// Empty for a constraint.
  std::string name;
  FieldIds fields{};
  bool is_unique = false;

  bool operator==(const IndexDefinition&) const = default;
};

struct Schema {
  /// The fields in column order, with hidden ones last.
  Fields fields;
  KeyKind key_kind = KeyKind::none;
  FieldIds pk{};
  /// The id for the next new field, which is above that of every field that the table ever had.
  FieldId next_field_id = 1;
  Layout layout{};
  std::vector<CheckConstraint> checks{};
  std::vector<IndexDefinition> indexes{};

  const Field& field(FieldId id) const;
  /// Finds a field by its id, or by its name in any letter case. Null if there is none.
  const Field* find(FieldId id) const;
  const Field* find(const std::string& name) const;
  /// Finds a field by name. If there is none, it throws an InvalidInputError that lists the columns of `table_name`.
  const Field& named(const std::string& name, const std::string& table_name) const;
  Fields select(const FieldIds& ids) const;
  Fields visible_fields() const;
  /// The fields that the key index is made from.
  Fields key_fields() const;
  /// The primary key if it is enforced, and otherwise no fields.
  FieldIds unique_key() const { return key_kind == KeyKind::primary ? pk : FieldIds(); }
  /// The sets of fields in which no two rows have the same values, once each. The primary key comes first.
  std::vector<FieldIds> unique_keys() const;
  /// Whether the index needs runs of its own, because the key index does not do its job.
  bool needs_runs(const IndexDefinition& index) const;
  /// Whether a unique index is on just these fields, in this order.
  bool is_unique(const FieldIds& ids) const;
  const FieldIds& cluster_by() const { return layout.cluster_by.empty() ? pk : layout.cluster_by; }
};

using SchemaPtr = std::shared_ptr<const Schema>;

/// The hidden column of a file source, which names each row's file.
constexpr std::string_view file_column = "_file";
inline const Field& file_field(const Schema& of_file_source) { return of_file_source.fields.back(); }
/// The hidden column of a table that steps write. It has the freshness time `f` of the run that last changed each row.
constexpr std::string_view freshness_column = "_freshness";
/// The column that gives each row of a change its weight.
inline Field weight_field() { return {0, "_weight", LogicalType::BIGINT, false}; }

/// Numbers a user's columns, and checks them and the key. `table_name` is for messages.
Schema make_schema(const std::string& table_name, Fields fields, const std::vector<std::string>& pk = {});

/// Throws InvalidInputError if a new column's name is empty, reserved or taken.
void check_column_name(const std::string& table_name, const Schema& schema, const std::string& name);
/// Checks a user's new column, gives it the next id, and puts it after the visible ones.
const Field& add_field(const std::string& table_name, Schema& schema, Field field);

/// Whether both have the same field ids, names and types in the same order, and the same key.
bool same_columns(const Schema& a, const Schema& b);

/// Whether both have the same columns, and those have the same NOT NULL, DEFAULT, checks and indexes.
bool same_constraints(const Schema& a, const Schema& b);

/// A checksum of the fields' ids, names and types, in order.
Checksum fingerprint_of(const Fields& fields);

/// Whether the column can take `type` without being written anew. The values of a key, an index or a partition
/// column are compared as bytes, so such a column needs `widening_keeps_bytes`, and any other `can_widen`.
bool can_widen_column(const Schema& schema, const Field& field, const LogicalType& type);

FieldIds ids_of(const Fields& fields);
std::vector<std::string> names_of(const Schema& schema, const FieldIds& ids);
inline bool contains(const FieldIds& ids, FieldId id) { return std::ranges::find(ids, id) != ids.end(); }
bool overlap(const FieldIds& a, const FieldIds& b);
/// Where each of `ids` is among `fields`.
std::vector<idx_t> positions_of(const FieldIds& ids, const Fields& fields);

}  // namespace lakelet

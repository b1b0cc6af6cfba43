// A table's columns and key.
#pragma once

#include <memory>
#include <string_view>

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
};

struct Schema {
  /// In column order, with hidden ones last.
  Fields fields;
  KeyKind key_kind = KeyKind::none;
  FieldIds pk{};
  /// Above the id of every field that the table ever had.
  FieldId next_field_id = 1;

  const Field& field(FieldId id) const;
  Fields select(const FieldIds& ids) const;
  Fields visible_fields() const;
  /// Those that the key index is made from.
  Fields key_fields() const;
};

using SchemaPtr = std::shared_ptr<const Schema>;

/// The hidden column of a file source, which names each row's file.
constexpr std::string_view file_column = "_file";

/// Whether a column of that name is the system's, and so hidden unless named.
bool is_reserved_column(const std::string& name);

/// Numbers a user's columns, and checks them and the key. `table_name` is for messages.
Schema make_schema(const std::string& table_name, Fields fields, const std::vector<std::string>& pk = {});

/// The same names and types in the same order, with the same key.
bool same_columns(const Schema& a, const Schema& b);

FieldIds ids_of(const Fields& fields);

}  // namespace lakelet

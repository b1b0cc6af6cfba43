// Makes room in a table for the data that is about to be written. Appends, merges, `load`, sources and steps all do it
// this way, and so agree on what a later batch may bring.
#pragma once

#include "columnar/casts/type_growth.h"
#include "query/session.h"

namespace lakelet {

/// What becomes of the values of a column that gets another type.
enum class OldValues : std::uint8_t { cast, discard };

/// Builds the next schema of a table, one column of the data at a time.
class ColumnGrowth {
 public:
  ColumnGrowth(Session& session, const std::string& name, Growth growth);

  /// The next schema. A caller may change more in it, as long as the stored values stay readable.
  Schema& schema() { return schema_; }

  /// Grows the column of that name as `grown_column` does, or adds it. A column of the key or the layout keeps its
  /// type.
  void make_room_for(const Field& given);
  /// Gives the column of that name any other type, and returns the column's id after that.
  FieldId retype(const std::string& name, const LogicalType& type, OldValues values);
  /// Whether `finish` would change anything.
  bool changes_table() const;
  /// Adds the change to the transaction, and returns a notice for each new column and type. A column with a new type is
  /// written anew. Throws InvalidInputError if that would change a stored value.
  std::vector<std::string> finish();

 private:
  /// Puts `grown` in the place of `stored`, as a new field unless the stored bytes can be read in its type.
  void replace(Field& stored, Field grown);

  Session& session_;
  Relation table_;
  Growth growth_;
  Schema schema_;
  /// The columns to be written anew, before and after.
  Fields old_fields_;
  Fields new_fields_;
  std::vector<std::string> notices_;
};

/// Settles the types that earlier data left open in a user's table, from the columns of `data`. It adds no column.
void resolve_open_types(Session& session, const std::string& name, const Fields& data);

/// Whether the table's key, files or order depend on the column's stored values. Its type then does not follow the
/// data.
bool is_arranged_by(const Schema& schema, FieldId id);

/// Whether later data may still settle the type of some column.
bool has_open_types(const Schema& schema);

/// Writes each of `new_fields` beside the table's fragments, from the values of its counterpart among `old_fields`.
/// Throws InvalidInputError if that would change a value.
Change cast_columns(Workspace& workspace, const Relation& table, const Fields& old_fields, const Fields& new_fields);

/// Whether any row has a value in that part of the column. See `has_value_at`.
bool has_values(Workspace& workspace, const TableVersion& table, const Field& field, const std::string& path = "");

/// Gives a table a new schema. `change` may hold the values of new fields.
void change_schema(Session& session, const std::string& name, Schema schema, Change change = {});

}  // namespace lakelet

// Changes to a table's columns. Files know fields only by id, so none of these rewrites one.
#pragma once

#include "lakelet/edits.h"
#include "query/session.h"

namespace lakelet {

/// Builds one change of schema, a step at a time. Each step checks what it is asked.
class SchemaEditor {
 public:
  SchemaEditor(Session& session, const std::string& table);

  const std::string& table_name() const { return table_.name; }
  const Schema& schema() const { return schema_; }

  void apply(const SchemaChange& change);
  const Field& add(Field field) { return add_field(table_.name, schema_, std::move(field)); }
  /// Adds columns and writes their values. A field without a type takes its expression's; else that is cast.
  void add_computed(Fields fields, const std::vector<std::string>& expressions);
  void widen(const std::string& name, const LogicalType& type);
  /// Writes the column anew, as another field with the same name and place.
  void recompute(const std::string& name, const LogicalType& type, const std::string& expression);
  /// Like `recompute`, with a function that converts the old values. Several threads may call it at once.
  void rewrite(const std::string& name, const LogicalType& type,
               const std::function<void(Vector& old, Vector& out, idx_t rows)>& convert);
  /// Builds the key's index. Throws InvalidInputError if a row has a NULL in it, or shares it with another.
  void add_primary_key(const std::vector<std::string>& columns);
  /// Allows or forbids NULL. To forbid it, this scans the column and throws InvalidInputError if a row has one.
  void set_nullable(const std::string& name, bool nullable);
  void set_default(const std::string& name, const std::string& sql);

  /// Adds the change to the transaction, unless the columns are as they were. `change` may hold their values.
  void finish() { finish(std::move(change_)); }
  void finish(Change change);

 private:
  Fields::iterator find(const std::string& name);
  void drop(const std::string& name);
  /// Takes the column out, has `add_new` add another with its name, and gives that its place and constraints.
  void replace(const std::string& name, const std::function<void(const Field& old)>& add_new);
  void check_has_no_role(const Field& field) const;
  void move(const MoveColumn& change);
  /// Names the key or the layout setting that uses the field. Returns null if none does.
  const char* role_of(const Field& field) const;
  TableVersion table_so_far() const;

  Session& session_;
  Relation table_;
  Schema schema_;
  Change change_;
};

/// Applies the changes in order. None takes effect unless all are valid.
void alter_schema(Session& session, const std::string& name, const std::vector<SchemaChange>& changes);
void add_columns(Session& session, const std::string& name, const Assignments& columns);

}  // namespace lakelet

#include "steps/output_schema.h"

#include "columnar/casts/widening.h"
#include "columnar/type_json.h"
#include "editing/column_growth.h"
#include "query/definitions.h"
#include "table/layout.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

const char* description_of(TableKind kind) {
  if (kind == TableKind::plain) return "a plain table, which write_table replaces";
  if (kind == TableKind::append) return "an append table, which append_table writes";
  return "a merge table, which merge_table, apply_zset and upsert_table write";
}

bool sets_clustering(const OutputSpec& output) {
  const TableOptions* options = output.clustering;
  return options != nullptr && (!options->cluster_by.empty() || !options->interleave || options->cluster_bits);
}

/// A table that was created empty, to choose its types or partitions, takes the kind of its first write.
bool is_unused(const TablePtr& table) { return !table || (!table->mark && table->row_count == 0); }

void check_kind(const std::string& name, const TablePtr& table, TableKind wanted) {
  const TableKind kind = table->mark ? table->mark->kind : TableKind::plain;
  if (is_unused(table) || kind == wanted) return;
  throw DeltaError(fmt::format("{} is {}", name, description_of(kind)),
                   "a table keeps its kind: write it that way, choose another name, or drop it first");
}

class SchemaFitter {
 public:
  /// `run` changes `schema`, which ColumnGrowth has already grown for the data.
  SchemaFitter(Session& session, const std::string& name, const OutputSpec& output, TablePtr table, Schema& schema)
      : session_(session), name_(name), output_(output), table_(std::move(table)), schema_(schema) {}

  void run() {
    if (!output_.columns.empty()) fit_columns();
    if (schema_.find(std::string(freshness_column)) == nullptr) {
      schema_.fields.push_back({schema_.next_field_id++, std::string(freshness_column), LogicalType::TIMESTAMP_TZ});
    }
    if (output_.kind != TableKind::plain) fit_key();
    if (sets_clustering(output_)) {
      FieldIds partition_by = std::move(schema_.layout.partition_by);
      schema_.layout = make_layout(name_, schema_, *output_.clustering);
      schema_.layout.partition_by = std::move(partition_by);
    }
  }

 private:
  void fit_columns() {
    const Schema given{output_.columns};
    for (const Field& field : schema_.visible_fields()) {
      if (given.find(field.name) != nullptr) continue;
      throw DeltaError(fmt::format("the data lacks the column {} of {}", field.name, name_),
                       fmt::format("add it, with NULLs if need be; or remove it first: ALTER TABLE {} DROP COLUMN {}",
                                   name_, quote_identifier(field.name)));
    }
    for (const Field& column : output_.columns) {
      const Field* stored = is_reserved_column(column.name) ? nullptr : schema_.find(column.name);
      if (stored == nullptr) {
        add_field(name_, schema_, new_column(column));
      } else if (!column.inference.untyped.contains("") && column.type.id() != Id::SQLNULL) {
        fit_type(schema_.fields[static_cast<std::size_t>(stored - schema_.fields.data())], column);
      }
    }
  }

  /// Replaces a placeholder type, widens the column, or refuses data of a narrower type. Otherwise the column keeps
  /// its type, and the write refuses any value that a cast would change.
  void fit_type(Field& field, const Field& column) {
    const Field typed = new_column(column);
    const LogicalType& type = column.type.IsNested() ? typed.type : column.type;
    if (same_type(type, field.type)) return;
    if (is_placeholder(field, type)) {
      field = {schema_.next_field_id++, field.name, type_from_json(type_to_json(typed.type)), true, "",
               typed.inference};
    } else if (can_widen_column(schema_, field, type)) {
      if (!output_.has_guessed_types || field.type.id() == Id::DECIMAL) field.type = type;
    } else if (!output_.has_guessed_types && !field.inference.has_open_scale && is_narrowing(field.type, type)) {
      throw DeltaError(fmt::format("the data narrows the column {} of {} from {} to {}", field.name, name_,
                                   field.type.ToString(), type.ToString()),
                       fmt::format("cast it to {}; or change the table first: ALTER TABLE {} ALTER {} TYPE {}",
                                   field.type.ToString(), name_, quote_identifier(field.name), type.ToString()));
    }
  }

  /// Whether the column has no values and only a stand-in for a type. DuckDB gives a column of bare NULLs the type
  /// INTEGER, and pandas one of gaps the type DOUBLE, so such a column is not always listed as untyped.
  bool is_placeholder(const Field& field, const LogicalType& wanted) const {
    if (field.type.id() != Id::INTEGER && (field.type.id() != Id::DOUBLE || wanted.IsNumeric())) return false;
    if (is_unused(table_) || is_arranged_by(schema_, field.id)) return false;
    if (table_->schema->find(field.id) == nullptr) return false;
    // A replay would bring back the values that this run has removed.
    const Relation* committed = session_.base()->find_by_id(table_->id);
    return !has_values(session_.workspace(), *table_, field) &&
           (committed == nullptr || !has_values(session_.workspace(), *committed->table, field));
  }

  void fit_key() {
    const FieldIds key = output_.pk.empty() ? schema_.pk : key_fields();
    if (schema_.pk.empty() && is_unused(table_) && !key.empty()) {
      schema_.pk = key;
      set_key_kind(KeyKind::primary);
    }
    if (!std::ranges::is_permutation(key, schema_.pk)) {
      const std::vector<std::string> names = names_of(schema_, schema_.pk);
      throw DeltaError(fmt::format("pk is ({}), but {} has {}", fmt::join(output_.pk, ", "), name_,
                                   names.empty() ? "no key" : fmt::format("the key ({})", fmt::join(names, ", "))),
                       "a table keeps its key: give that one, or drop the table first");
    }
    if (!key.empty() && !output_.checks_key) set_key_kind(KeyKind::unchecked);
  }

  FieldIds key_fields() const {
    FieldIds key;
    for (const std::string& column : output_.pk) {
      const Field* field = is_reserved_column(column) ? nullptr : schema_.find(column);
      if (field == nullptr || contains(key, field->id)) {
        throw DeltaError(fmt::format("the pk of {} names {}, which is {}", name_, column,
                                     field == nullptr ? "not one of the data's columns" : "already in it"),
                         "list each column of the key once");
      }
      key.push_back(field->id);
    }
    return key;
  }

  void set_key_kind(KeyKind kind) {
    schema_.key_kind = kind;
    for (Field& field : schema_.fields) {
      if (contains(schema_.pk, field.id)) field.nullable = kind != KeyKind::primary;
    }
  }

  Session& session_;
  const std::string& name_;
  const OutputSpec& output_;
  /// The table so far. Null if it is being created.
  TablePtr table_;
  Schema& schema_;
};

}  // namespace

bool prepare_output_table(Session& session, const std::string& name, const OutputSpec& output) {
  if (session.snapshot().find(name) == nullptr) {
    if (output.columns.empty()) return false;
    Schema schema;
    SchemaFitter(session, name, output, nullptr, schema).run();
    return create_table(session, name, std::move(schema), IfExists::fail);
  }
  const TablePtr table = user_write_target(session, name).table;
  check_kind(name, table, output.kind);
  ColumnGrowth growth(session, name, Growth::extend);
  for (const Field& column : output.columns) growth.make_room_for(column);
  SchemaFitter(session, name, output, table, growth.schema()).run();
  growth.finish();
  return true;
}

}  // namespace lakelet

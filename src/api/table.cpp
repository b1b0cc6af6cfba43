#include "lakelet/table.h"

#include <duckdb/parser/parser.hpp>

#include "api/rows.h"

namespace lakelet {
namespace {

Fields select_fields(const Relation& relation, const ScanOptions& options) {
  const Schema& schema = *relation.table->schema;
  Fields fields = options.columns ? Fields() : schema.visible_fields();
  const Fields known = with_row_id(schema.fields);
  for (const std::string& name : options.columns.value_or(std::vector<std::string>())) {
    const auto found =
        std::ranges::find_if(known, [&](const Field& field) { return duckdb::StringUtil::CIEquals(field.name, name); });
    if (found == known.end()) {
      throw InvalidInputError(fmt::format("{} has no column named {}", relation.name, name), "see its schema");
    }
    fields.push_back(*found);
  }
  if (options.row_ids && std::ranges::count(fields, row_id_field().id, &Field::id) == 0) {
    fields.push_back(row_id_field());
  }
  if (fields.empty()) throw InvalidInputError("a scan needs at least one column", "to count rows, use row_count()");
  return fields;
}

}  // namespace

Table::Table(std::shared_ptr<const State> state) : state_(std::move(state)) {}

std::string Table::name() const { return state_->relation.name; }

std::optional<Version> Table::version() const { return state_->relation.table->version; }

std::optional<std::string> Table::address() const { return fmt::format("{}@v{}", name(), *version()); }

TableIdentity Table::identity() const { return {state_->relation.table->id}; }

std::vector<Column> Table::schema() const { return columns_of(state_->relation.table->schema->visible_fields()); }

std::vector<std::string> Table::pk() const {
  const Schema& schema = *state_->relation.table->schema;
  std::vector<std::string> names;
  for (const Field& field : schema.select(schema.pk)) names.push_back(field.name);
  return names;
}

std::uint64_t Table::row_count() const { return state_->relation.table->row_count; }

Table Table::latest() const {
  state_->database->check_process();
  return make_table(state_->database, state_->database->log().head(), name());
}

Scan Table::scan(const ScanOptions& options) const {
  Fields fields = select_fields(state_->relation, options);
  std::vector<std::string> columns;
  for (const Field& field : fields) columns.push_back(quote_identifier(field.name));
  std::string sql =
      fmt::format("SELECT {} FROM {}.{}", fmt::join(columns, ", "), catalog_name, QualifiedName::parse(name()).sql());
  if (options.filter) {
    // Parsed alone first, so that it cannot reach out of its parentheses.
    if (with_lakelet_errors([&] { return duckdb::Parser::ParseExpressionList(*options.filter).size(); }) != 1) {
      throw InvalidInputError(fmt::format("the filter {:?} is not one expression", *options.filter),
                              "join conditions with AND");
    }
    sql += fmt::format(" WHERE ({}\n)", *options.filter);
    Session(state_->database, state_->snapshot).user_connection().execute({"DESCRIBE " + sql});
  }
  return make_scan(state_->database, state_->snapshot, std::move(fields), std::move(sql));
}

}  // namespace lakelet

#include "api/loading.h"

#include "base/overloaded.h"
#include "columnar/arrow/arrow_reader.h"
#include "commands/commit.h"
#include "editing/column_growth.h"
#include "editing/parts.h"
#include "editing/row_edits.h"
#include "query/definitions.h"
#include "query/row_expressions.h"
#include "table/layout.h"

namespace lakelet {
namespace {

/// Refuses a key or a layout that the table does not have, since the writer would take it to be enforced.
void check_layout(const std::string& name, const Schema& schema, const TableOptions& options) {
  const auto check = [&](const char* option, const std::vector<std::string>& given, const FieldIds& present) {
    FieldIds wanted;
    for (const std::string& column : given) wanted.push_back(schema.named(column, name).id);
    if (wanted.empty() || wanted == present) return;
    throw InvalidInputError(fmt::format("{} exists, and its {} is not {}", name, option, fmt::join(given, ", ")),
                            "leave that option out, or write to a new table");
  };
  check("pk", options.pk, schema.pk);
  check("partition_by", options.partition_by, schema.layout.partition_by);
  check("cluster_by", options.cluster_by, schema.layout.cluster_by);
}

std::vector<Parameters> read_parameter_rows(Session& session, ArrowStream data) {
  ArrowReader reader(session.user_connection().context(), std::move(data));
  std::vector<Parameters> rows;
  while (DataChunk* chunk = reader.next()) {
    session.workspace().cancellation.check();
    for (idx_t row = 0; row < chunk->size(); ++row) {
      Parameters& parameters = rows.emplace_back();
      for (idx_t column = 0; const Field& field : reader.fields())
        parameters.emplace(field.name, duckdb::BoundParameterData(chunk->GetValue(column++, row)));
    }
  }
  return rows;
}

}  // namespace

Schema schema_for(Session& session, const std::string& name, const Fields* data, TableOptions& options) {
  ClientContext& context = session.user_connection().context();
  Fields fields;
  if (const auto* columns = std::get_if<std::vector<Column>>(&options.schema)) {
    fields = parse_columns(context, *columns);
  } else if (auto* stream = std::get_if<ArrowStream>(&options.schema)) {
    fields = ArrowReader(context, std::move(*stream)).declared_fields();
  } else if (data != nullptr) {
    for (const Field& given : *data) fields.push_back(new_column(given));
  }
  Schema schema = make_schema(name, std::move(fields), options.pk);
  schema.layout = make_layout(name, schema, options);
  return schema;
}

IfExists if_exists_of(const TableOptions& options) {
  if (options.if_not_exists && options.replace)
    throw InvalidInputError("both if_not_exists and replace were given", "give one");
  if (options.replace) return IfExists::replace;
  return options.if_not_exists ? IfExists::keep : IfExists::fail;
}

void create_table_from(Session& session, const std::string& name, ArrowStream data, TableOptions options) {
  std::optional<ArrowReader> reader;
  if (data) reader.emplace(session.user_connection().context(), std::move(data));
  const IfExists if_exists = if_exists_of(options);
  const Schema schema = schema_for(session, name, reader ? &reader->fields() : nullptr, options);
  if (!create_table(session, name, schema, if_exists)) return;
  if (reader) append_rows(session, name, *reader);
  try {
    commit(session, {.operation = "create", .replay = Replay::never});
  } catch (const ConflictError&) {
    // The stream cannot be read again. But if the conflict was over this name, its rows are not needed.
    session.roll_back();
    if (options.replace || session.snapshot().find(name) == nullptr) throw;
    create_table(session, name, schema, if_exists);
  }
}

void append_to(Session& session, const std::string& name, ArrowStream data) {
  if (has_open_types(*user_write_target(session, name).table->schema)) {
    // Whichever append settles a type conflicts with all the others, so the rows are kept to be written again.
    const BufferedRows buffered = buffer_stream(session, std::move(data));
    transact(session, "append", [&] {
      BufferedSource rows(buffered);
      append_rows(session, name, rows);
    });
    return;
  }
  ArrowReader reader(session.user_connection().context(), std::move(data));
  commit(session, {"append", [&] { append_rows(session, name, reader); }, Replay::never});
}

std::string write_part_from(Session& session, const std::string& name, ArrowStream data, const std::string& write_name,
                            TableOptions layout) {
  ArrowReader reader(session.user_connection().context(), std::move(data));
  const SchemaPtr schema = session.snapshot().find(name) != nullptr
                               ? user_write_target(session, name).table->schema
                               : std::make_shared<const Schema>(schema_for(session, name, &reader.fields(), layout));
  check_layout(name, *schema, layout);
  return write_part(session, name, schema, reader, write_name);
}

BufferedRows buffer_stream(Session& session, ArrowStream data) {
  ClientContext& context = session.user_connection().context();
  ArrowReader reader(context, std::move(data));
  if (reader.fields().empty()) throw InvalidInputError("the data has no columns", "pass a table with a schema");
  BufferedRows buffered = make_buffered_rows(context, reader.fields());
  while (DataChunk* rows = reader.next()) {
    session.workspace().cancellation.check();
    buffered.rows->Append(*rows);
  }
  return buffered;
}

Parameters to_parameters(const std::vector<Parameter>& values) {
  const Overloaded convert{[](std::monostate) { return duckdb::Value(); },
                           [](bool value) { return duckdb::Value::BOOLEAN(value); },
                           [](const auto& value) { return duckdb::Value(value); }};
  Parameters parameters;
  for (const Parameter& value : values) {
    parameters.emplace(std::to_string(parameters.size() + 1), duckdb::BoundParameterData(std::visit(convert, value)));
  }
  return parameters;
}

BufferedSql buffer_sql(Session& session, const std::string& text, SqlInputs inputs) {
  BufferedSql sql{text, {}};
  for (auto& [name, data] : inputs.tables) {
    check_name_part(name);
    sql.tables[name] = buffer_stream(session, std::move(data));
  }
  if (!inputs.params) return sql;
  std::vector<Parameters> rows = read_parameter_rows(session, std::move(inputs.params));
  if (rows.size() == 1) {
    sql.parameters = std::move(rows[0]);
  } else {
    sql.parameter_rows = std::make_shared<const std::vector<Parameters>>(std::move(rows));
  }
  return sql;
}

}  // namespace lakelet
